#include "arguments.h"

#include "store.h"
#include "terminal.h"
#include "words.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void bad_usage(const char *format, ...)
{
    struct problem problem;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    complain(text_of("%s; see '%s --help'", problem.text, program_invocation_short_name));
    exit(2);
}

void bad_option(int answer, char *const *arguments)
{
    const char *word = arguments[optind - 1];
    if (answer == ':')
        bad_usage("%s needs a value", word);
    bad_usage("unknown option '%s'", optopt && !starts_with(word, "--") ? text_of("-%c", optopt) : word);
}

double number_argument(const char *option, const char *text, const char *unit)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || (*end && strcmp(end + (*end == ' '), unit) != 0) || !isfinite(number) || number < 0)
        bad_usage("%s takes a number that is not negative, not '%s'", option, text);
    return number;
}

uint32_t count_argument(const char *option, const char *text)
{
    double number = number_argument(option, text, "");
    if (number != floor(number) || number > UINT32_MAX)
        bad_usage("%s takes a whole number, not '%s'", option, text);
    return (uint32_t)number;
}

static bool read_rank(const char **next, uint32_t *rank)
{
    *next += strspn(*next, " ");
    char *end;
    unsigned long long number = strtoull(*next, &end, 10);
    bool is_rank = isdigit((unsigned char)**next) && number <= UINT32_MAX;
    *rank = (uint32_t)number;
    *next = end + strspn(end, " ");
    return is_rank;
}

static void read_ranks(struct selection *selection, const char *list)
{
    const char *next = list;
    do {
        struct rank_range range;
        bool is_range = read_rank(&next, &range.first);
        range.last = range.first;
        if (is_range && *next == '-') {
            next++;
            is_range = read_rank(&next, &range.last) && range.last >= range.first;
        }
        if (!is_range || (*next && *next != ','))
            bad_usage("--ranks takes a list such as 0,4-7, not '%s'", list);
        PUSH(&selection->ranks, range);
    } while (*next++);
}

bool take_selection_option(struct selection *selection, int option, const char *value)
{
    if (option == OPTION_RANKS)
        read_ranks(selection, value);
    else if (option == OPTION_UNDER)
        selection->subtree = value;
    else if (option == OPTION_FROM)
        selection->from = number_argument("--from", value, "s");
    else if (option == OPTION_TO && (selection->to = number_argument("--to", value, "s")) == 0)
        bad_usage("--to must be above 0");
    if (selection->to > 0 && selection->from >= selection->to)
        bad_usage("--from must be below --to");
    return option >= OPTION_RANKS && option < OPTION_OTHERS;
}

bool rank_is_selected(const struct selection *selection, uint32_t number)
{
    for (size_t i = 0; i < selection->ranks.count; i++)
        if (number >= selection->ranks.items[i].first && number <= selection->ranks.items[i].last)
            return true;
    return selection->ranks.count == 0;
}

void finish_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        give_up("cannot write the output: %s", strerror(errno));
}
