#include "estimates_read.h"

#include <stdlib.h>

enum { MOST_ESTIMATE_DEPTH = 1 << 14 }; /* far deeper than the unwinder goes */

static bool read_entry(struct estimates *estimates, struct reader *in, uint32_t paths)
{
    struct estimate entry;
    entry.callpath = (def_id)get_below(in, paths);
    entry.parent = (def_id)get_below(in, estimates->entries.count + 1) - 1;
    entry.form = get_below(in, ESTIMATE_FORM_COUNT);
    entry.line = (uint32_t)get_number(in);
    const char **texts[] = {&entry.name, &entry.file, &entry.module};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        uint64_t number = get_below(in, estimates->texts.count);
        *texts[i] = in->failed ? "" : estimates->texts.items[number];
    }
    entry.depth = entry.parent == NO_ID ? 0 : estimates->entries.items[entry.parent].depth + 1;
    return !in->failed && entry.depth < MOST_ESTIMATE_DEPTH &&
           (entry.parent == NO_ID || estimates->entries.items[entry.parent].callpath == entry.callpath) &&
           ARRAY_PUSH(&estimates->entries, entry);
}

bool estimates_next_cell(struct estimates *estimates, struct estimate_cell *cell)
{
    struct reader *in = &estimates->cells;
    if (in->next == in->end)
        return false;
    cell->estimate = (def_id)get_below(in, estimates->entries.count);
    cell->location = (def_id)get_below(in, estimates->locations);
    for (enum amount amount = 0; amount < AMOUNT_COUNT; amount++)
        cell->amounts[amount] = get_number(in);
    return !in->failed;
}

bool estimates_read(struct estimates *estimates, const struct cubex *profile, struct problem *problem)
{
    const struct definitions *definitions = cubex_definitions(profile);
    *estimates = (struct estimates){.locations = count_of(definitions, KIND_LOCATION)};
    size_t size;
    if (!cubex_read_member(profile, MEMBER_ESTIMATES, &estimates->bytes, &size, problem))
        return false;
    if (!size)
        return true;
    struct reader in = reader_of(estimates->bytes, size);
    if (get_number(&in) > ESTIMATES_FORMAT_VERSION)
        return fail(problem, "%s: its samples need a newer instr", cubex_name(profile));
    for (uint64_t count = get_below(&in, size); count && !in.failed; count--) {
        const char *text = get_text(&in);
        in.failed |= !ARRAY_PUSH(&estimates->texts, text);
    }
    for (uint64_t count = get_below(&in, size); count && !in.failed; count--)
        in.failed |= !read_entry(estimates, &in, count_of(definitions, KIND_CALLPATH));
    estimates->cells = in;
    for (struct estimate_cell cell; !in.failed && estimates_next_cell(estimates, &cell);)
        continue;
    if (estimates->cells.failed)
        return fail(problem, "%s: its samples are damaged", cubex_name(profile));
    estimates->cells = in;
    return true;
}

void estimates_free(struct estimates *estimates)
{
    free(estimates->bytes);
    free(estimates->texts.items);
    free(estimates->entries.items);
    *estimates = (struct estimates){0};
}
