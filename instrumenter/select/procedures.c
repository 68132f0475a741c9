/* The procedures of a Fortran source, as far as a filter needs them. gfortran matches its list against bare names. */
#include "exclusions.h"

#include "files.h"
#include "fortran_statements.h"

#include <ctype.h>
#include <string.h>

static const char *procedure_begun_by(const struct words *words)
{
    for (size_t i = 0; i + 1 < words->count && !matches_any(words->items[0], "end call"); i++)
        if (matches_any(words->items[i], "subroutine function") ||
            (!i && matches_any(words->items[i], "program entry")))
            return isalpha((unsigned char)*words->items[i + 1]) ? words->items[i + 1] : NULL;
    return NULL;
}

void exclusions_from_fortran(struct exclusions *exclusions, const struct build *build, const struct source *source,
                             const struct filter *filter)
{
    struct fortran_lines lines = {0};
    if (fortran_read_lines(&lines, build, source, NULL))
        return;
    struct fortran_form form = fortran_form_of(&build->arguments, source->argument);
    struct statements statements = fortran_statements(&lines, &form);
    const char *module = NULL;
    int interfaces = 0;
    for (size_t i = 0; i < statements.count; i++) {
        struct words words = statement_words(&statements.items[i]);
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
            const struct fortran_file *holder = statements.items[i].places->line->file;
            const char *file = holder == lines.files.items[0] ? source->argument->word : holder->path;
            if (filter_excludes(filter, shown, symbol, path_resolved(file)))
                APPEND(&exclusions->wanted,
                       (struct exclusion){.entry = name, .label = format("%s (%s)", shown, file), .verdict = FILTERED});
            else
                words_push(&exclusions->kept_names, name);
        }
    }
}
