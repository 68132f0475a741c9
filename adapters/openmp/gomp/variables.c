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

static struct variable {
    const char *name, *pattern;
    const char *entry; /* "name=value" with no white space, or NULL */
} variables[] = {
    {"OMP_SCHEDULE", WHOLE("(" TOKEN("(non)?monotonic") ":)?" TOKEN("static|dynamic|guided|auto") "(," NUMBER ")?"),
     NULL},
    {"OMP_DYNAMIC", WHOLE(FLAG), NULL},
    {"OMP_CANCELLATION", WHOLE(FLAG), NULL},
    {"OMP_THREAD_LIMIT", WHOLE(POSITIVE), NULL},
    {"OMP_NUM_THREADS", WHOLE(LIST_OF(POSITIVE)), NULL},
    {"OMP_PROC_BIND", WHOLE(FLAG "|" LIST_OF(TOKEN("master|primary|close|spread"))), NULL},
    {"OMP_MAX_ACTIVE_LEVELS", WHOLE(NUMBER), NULL},
    {"OMP_NESTED", WHOLE(FLAG), NULL},
    {"OMP_STACKSIZE", WHOLE(SIZE), NULL},
    {"GOMP_STACKSIZE", WHOLE(SIZE), NULL},
};
static struct variable *const variables_end = variables + sizeof variables / sizeof *variables;

static bool matches(const char *value, const char *pattern)
{
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return true;
    bool result = regexec(&regex, value, 0, NULL, 0) == 0;
    regfree(&regex);
    return result;
}

static const char *entry_of(const char *name, const char *value)
{
    char *entry = allocate_or_exit(strlen(name) + strlen(value) + 2), *end = stpcpy(stpcpy(entry, name), "=");
    for (; *value; value++)
        if (!isspace((unsigned char)*value))
            *end++ = *value;
    return entry;
}

void variables_check(void)
{
    for (struct variable *variable = variables; variable < variables_end; variable++) {
        const char *value = getenv(variable->name);
        if (value && matches(value, variable->pattern))
            variable->entry = entry_of(variable->name, value);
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
