#include "directives.h"

#include "source_names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SENTINEL "$omp"

/* What follows the sentinel, or NULL. */
static const char *directive_in(const char *text)
{
    const char *mark = *text && strchr("cC*", *text) ? text : text + strspn(text, " \t");
    bool is_directive = *mark && strchr("!cC*", *mark) && (*mark == '!' || mark == text) &&
                        strncasecmp(mark + 1, SENTINEL, strlen(SENTINEL)) == 0;
    return is_directive ? mark + 1 + strlen(SENTINEL) : NULL;
}

static bool ends_in_ampersand(const char *text)
{
    size_t size = strcspn(text, "!");
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return size && text[size - 1] == '&';
}

unsigned directive_first_line(const char *file, unsigned line)
{
    struct stat status;
    FILE *source = is_sign_of_fortran(file, true) && stat(file, &status) == 0 && S_ISREG(status.st_mode)
                       ? fopen(file, "re")
                       : NULL;
    if (!source)
        return line;
    char *text = NULL;
    size_t capacity = 0;
    unsigned first = line, number = 0;
    const char *rest = NULL;
    for (bool goes_on = false; number < line && getline(&text, &capacity, source) >= 0;) {
        number++;
        if (!(rest = directive_in(text)))
            continue;
        /* Free form announces a continuation line, and fixed form marks it in the sixth column. */
        if (!goes_on && (isspace((unsigned char)*rest) || *rest == '0'))
            first = number;
        goes_on = ends_in_ampersand(rest);
    }
    first = rest && number == line ? first : line;
    free(text);
    fclose(source);
    return first;
}
