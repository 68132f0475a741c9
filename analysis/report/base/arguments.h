/* Reading the command lines of instr-report and instr-export. Bad usage ends the command with status 2. */
#pragma once

#include "array.h"

#include <stdint.h>

__attribute__((format(printf, 1, 2))) _Noreturn void bad_usage(const char *format, ...);

/* For getopt_long's ':' and '?'. */
_Noreturn void bad_option(int answer, char *const *arguments);

/* A number that is not negative; `unit`, such as "%", may follow it. */
double number_argument(const char *option, const char *text, const char *unit);
uint32_t count_argument(const char *option, const char *text);

struct rank_range {
    uint32_t first, last;
};

/* What the user narrowed the output to. Zeroed, it is everything. */
struct selection {
    ARRAY(struct rank_range) ranks;
    const char *subtree; /* a function's name, or the end of a call path as in "solve/MPI_Wait" */
    double from, to;     /* seconds of a trace; `to` is 0 for its end */
};

/* The options that fill a selection, for getopt_long, and their handler, which is false for any other option. */
enum { OPTION_RANKS = 256, OPTION_UNDER, OPTION_FROM, OPTION_TO, OPTION_OTHERS };
#define SELECTION_OPTIONS                                                                               \
    {"ranks", required_argument, NULL, OPTION_RANKS}, {"under", required_argument, NULL, OPTION_UNDER}, \
        {"from", required_argument, NULL, OPTION_FROM},                                                 \
    {                                                                                                   \
        "to", required_argument, NULL, OPTION_TO                                                        \
    }
bool take_selection_option(struct selection *selection, int option, const char *value);

bool rank_is_selected(const struct selection *selection, uint32_t number);

/* Ends the command if standard output could not be written. */
void finish_output(void);
