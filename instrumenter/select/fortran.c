/* The procedures of a Fortran source, as far as a filter needs them. gfortran matches its list against bare names. */
#include "exclusions.h"

#include "files.h"

#include <ctype.h>
#include <string.h>

static bool is_fixed_form(const struct argument *source)
{
    return source->forced_language ? starts_with(source->forced_language, "f77")
                                   : !matches_any(source->word, "*.[fF][09][0-9]");
}

/* In lower case, one statement a line, without comments and strings. */
static char *statements_of(const char *text, bool fixed_form)
{
    char *statements = format("%s\n", text), *out = statements;
    bool continued = false;
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        const char *next = line + strspn(line, " \t\r");
        if (strchr("!#\n", *next) || (fixed_form && strchr("cC*", *line)))
            continue;
        if (fixed_form)
            continued = next == line + 5 && *next != '0';
        if (!continued && out != statements)
            *out++ = '\n';
        next += continued && (fixed_form || *next == '&');
        continued = false;
        for (char quote = 0; *next && *next != '\n' && (quote || *next != '!'); next++) {
            if (quote || *next == '"' || *next == '\'')
                quote = !quote ? *next : *next == quote ? 0 : quote;
            else if (*next == '&')
                continued = true;
            else
                *out++ = *next == ';' ? '\n' : tolower((unsigned char)*next);
        }
    }
    *out = '\0';
    return statements;
}

static const char *procedure_begun_by(const struct words *words)
{
    for (size_t i = 0; i + 1 < words->count && !matches_any(words->items[0], "end call"); i++)
        if (matches_any(words->items[i], "subroutine function") ||
            (!i && matches_any(words->items[i], "program entry")))
            return isalpha((unsigned char)*words->items[i + 1]) ? words->items[i + 1] : NULL;
    return NULL;
}

void exclusions_from_fortran(struct exclusions *exclusions, const struct source *source, const struct filter *filter)
{
    const char *text = file_exists(source->path) ? read_file(source->path, NULL) : NULL;
    if (!text)
        return;
    struct words statements = words_split(statements_of(text, is_fixed_form(source->argument)), "\n");
    const char *module = NULL, *file = path_resolved(source->argument->word);
    int interfaces = 0;
    for (size_t i = 0; i < statements.count; i++) {
        struct words words = words_split(statements.items[i], " \t\r(),");
        if (!words.count)
            continue;
        const char *start = format("%s%s", words.items[0], words.count > 1 ? words.items[1] : ""), *name;
        if (starts_with(start, "endinterface")) {
            interfaces--;
        } else if (!strcmp(words.items[0], "interface") || !strcmp(start, "abstractinterface")) {
            interfaces++;
        } else if (starts_with(start, "endmodule")) {
            module = NULL;
        } else if (words.count == 2 && !strcmp(words.items[0], "module")) {
            module = words.items[1];
        } else if (!interfaces && (name = procedure_begun_by(&words))) {
            const char *shown = module ? format("%s::%s", module, name) : name;
            const char *symbol = module ? format("__%s_MOD_%s", module, name) : format("%s_", name);
            if (filter_excludes(filter, shown, symbol, file))
                APPEND(&exclusions->wanted,
                       (struct exclusion){.entry = name,
                                          .label = format("%s (%s)", shown, source->argument->word),
                                          .verdict = FILTERED});
            else
                words_push(&exclusions->kept_names, name);
        }
    }
}
