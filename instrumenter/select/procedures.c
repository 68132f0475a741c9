/* Which procedures of a Fortran source get no hooks. gfortran matches its list against bare names. */
#include "exclusions.h"

#include "files.h"
#include "fortran_procedures.h"

#include <string.h>

static bool may_be_pure(const struct fortran_lines *lines)
{
    for (size_t i = 0; i < lines->files.count; i++)
        if (strcasestr(lines->files.items[i]->text, "pure") || strcasestr(lines->files.items[i]->text, "elemental"))
            return true;
    return false;
}

static void judge(struct exclusions *exclusions, const struct procedure *procedure, const struct filter *filter)
{
    const char *name = procedure->name, *module = procedure->module;
    const char *shown = module ? format("%s::%s", module, name) : name;
    const char *symbol = module ? format("__%s_MOD_%s", module, name) : format("%s_", name);
    const struct fortran_line *line = procedure->header->places->line;
    const char *file = line->file ? line->file->path : line->shown_file;
    bool is_filtered = filter && filter_excludes(filter, shown, symbol, path_resolved(file));
    if (is_filtered || procedure->is_short)
        APPEND(&exclusions->wanted,
               (struct exclusion){.entry = name,
                                  .label = format("%s (%s:%u)", shown, line->shown_file, line->number),
                                  .verdict = is_filtered ? FILTERED : SHORT});
    else
        words_push(&exclusions->kept_names, name);
}

void exclusions_from_fortran(struct exclusions *exclusions, const struct selection *selection,
                             const struct source *source)
{
    struct fortran_lines lines = {0};
    if (fortran_read_lines(&lines, selection->build, source, NULL))
        return;
    /* Procedures that only the preprocessor shows must not lose their hooks to a short one's name. */
    struct fortran_lines expanded = {0};
    bool finds_short = selection->leave_out_short && may_be_pure(&lines) &&
                       !fortran_read_lines(&expanded, selection->build, source, selection->reading);
    struct fortran_form form = fortran_form_of(&selection->build->arguments, source->argument);
    struct statements statements = fortran_statements(finds_short ? &expanded : &lines, &form);
    struct procedures procedures = fortran_procedures(&statements);
    if (finds_short)
        fortran_find_short(&procedures, &statements);
    for (size_t i = 0; i < procedures.count; i++)
        judge(exclusions, &procedures.items[i], selection->filter);
    words_extend(&exclusions->kept_names, &procedures.unread);
}
