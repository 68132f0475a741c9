/* What the commands' options share. Bad usage ends a command with status 2. */
#pragma once

#include <getopt.h>
#include <stdint.h>

/* Rows for getopt_long. Each command's list ends in the standard ones. */
#define FLAG_OPTION(name, answer) ((struct option){name, no_argument, NULL, answer})
#define VALUE_OPTION(name, answer) ((struct option){name, required_argument, NULL, answer})
#define STANDARD_OPTIONS FLAG_OPTION("help", 'h'), FLAG_OPTION("version", OPTION_VERSION), FLAG_OPTION(0, 0)
enum { OPTION_VERSION = 256, OPTION_FIRST_OWN };

/* For those of getopt_long's answers that are not the command's own: --help, --version, and its ':' and '?'. */
_Noreturn void end_on_option(int answer, char *const *arguments, const char *help);

__attribute__((format(printf, 1, 2))) _Noreturn void bad_usage(const char *format, ...);

/* A number that is not negative; `unit`, such as "%", may follow it. */
double number_argument(const char *option, const char *text, const char *unit);
uint32_t count_argument(const char *option, const char *text);

/* Ends the command if standard output could not be written. */
void finish_output(void);
