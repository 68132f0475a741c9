/* The values that libgomp accepts. It ignores others with a message, where libomp guesses or aborts. */
#include "stand_in.h"

#include <ctype.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#define TOKEN(pattern) "[[:space:]]*(" pattern ")[[:space:]]*"
#define LIST_OF(item) item "(," item ")*"
#define WHOLE(pattern) "^(" pattern ")$"
#define NUMBER TOKEN("[0-9]+")
#define POSITIVE TOKEN("0*[1-9][0-9]*")
#define FLAG TOKEN("true|false")
#define SIZE NUMBER TOKEN("[bkmg]?")
#define SCHEDULE "(" TOKEN("(non)?monotonic") ":)?" TOKEN("static|dynamic|guided|auto") "(," NUMBER ")?"
#define INTERVAL_OF(item) "(" TOKEN("!") item "|" item "(:" POSITIVE "(:" TOKEN("[-+]?[0-9]+") ")?)?)"
#define PLACE "(" NUMBER "|" TOKEN("[{]" LIST_OF(INTERVAL_OF(NUMBER)) "[}]") ")"
#define NAMED_PLACES TOKEN("threads|cores|sockets|ll_caches|numa_domains") "(" TOKEN("[(]" NUMBER "[)]") ")?"
#define CPU "(0x[0-9a-f]+|[0-9]+)"
#define CPUS TOKEN(CPU "(-" CPU "(:" CPU ")?)?")

static struct variable {
    const char *name, *pattern;
    bool keeps_spaces;
    const char *entry; /* "name=value", or NULL */
} variables[] = {
    {"OMP_SCHEDULE", .pattern = WHOLE(SCHEDULE)},
    {"OMP_DYNAMIC", .pattern = WHOLE(FLAG)},
    {"OMP_CANCELLATION", .pattern = WHOLE(FLAG)},
    {"OMP_THREAD_LIMIT", .pattern = WHOLE(POSITIVE)},
    {"OMP_NUM_THREADS", .pattern = WHOLE(LIST_OF(POSITIVE))},
    {"OMP_PROC_BIND", .pattern = WHOLE(FLAG "|" LIST_OF(TOKEN("master|primary|close|spread")))},
    {"OMP_MAX_ACTIVE_LEVELS", .pattern = WHOLE(NUMBER)},
    {"OMP_NESTED", .pattern = WHOLE(FLAG)},
    {"OMP_PLACES", .pattern = WHOLE(NAMED_PLACES "|" LIST_OF(INTERVAL_OF(PLACE)))},
    {"GOMP_CPU_AFFINITY", .pattern = WHOLE(CPUS "(,?" CPUS ")*"), .keeps_spaces = true},
    {"GOMP_SPINCOUNT", .pattern = WHOLE(TOKEN("infinite|infinity") "|" NUMBER TOKEN("[kmgt]?"))},
    {"OMP_STACKSIZE", .pattern = WHOLE(SIZE)},
    {"GOMP_STACKSIZE", .pattern = WHOLE(SIZE)},
};
static struct variable *const variables_end = variables + LENGTH(variables);

bool starts_with(const char *text, const char *start)
{
    return text && strncasecmp(text + strspn(text, " \t"), start, strlen(start)) == 0;
}

static bool matches(const char *value, const char *pattern)
{
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return true;
    bool result = regexec(&regex, value, 0, NULL, 0) == 0;
    regfree(&regex);
    return result;
}

static const char *entry_of(const struct variable *variable, const char *value)
{
    const char *name = variable->name;
    char *entry = allocate_or_exit(strlen(name) + strlen(value) + 2), *end = stpcpy(stpcpy(entry, name), "=");
    for (; *value; value++)
        if (!isspace((unsigned char)*value))
            *end++ = *value;
        else if (variable->keeps_spaces)
            *end++ = ' ';
    return entry;
}

void variables_check(void)
{
    for (struct variable *variable = variables; variable < variables_end; variable++) {
        const char *value = getenv(variable->name);
        if (value && matches(value, variable->pattern))
            variable->entry = entry_of(variable, value);
        else if (value)
            fprintf(stderr, "\nlibgomp: Invalid value for environment variable %s\n", variable->name);
    }
}

const char *checked_entry(const char *entry)
{
    size_t length = strcspn(entry, "=");
    for (const struct variable *variable = variables; variable < variables_end; variable++)
        if (strlen(variable->name) == length && strncmp(entry, variable->name, length) == 0)
            return variable->entry;
    return entry;
}

const char *checked_value(const char *name)
{
    const char *entry = checked_entry(name);
    return entry == name ? getenv(name) : entry ? entry + strlen(name) + 1 : NULL;
}
