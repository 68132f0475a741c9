#include "arrows.h"

#include "hash_table.h"

enum { KIND_BITS = 16, KINDS = 1 << KIND_BITS }; /* kinds whose hashes collide share their room */

struct arrow_kind {
    uint64_t thinning; /* an id is kept if it has none of these bits */
    size_t ends;
};

static uint32_t kind_of_end(uint32_t rank, const struct message_end *end)
{
    uint64_t ranks = end->is_send ? pair(rank, end->peer) : pair(end->peer, rank);
    uint64_t magnitude = (uint64_t)__builtin_clzll(end->bytes | 1) / 2;
    uint64_t hash = ranks * HASH_FACTOR + magnitude;
    return (uint32_t)((hash ^ hash >> 32) * HASH_FACTOR >> (64 - KIND_BITS));
}

/* Halves the kinds that are about as frequent as the most frequent one. */
static void thin_out(struct arrows *arrows)
{
    size_t most = 0, kept = 0;
    for (const struct arrow_kind *kind = arrows->kinds; kind < arrows->kinds + KINDS; kind++)
        most = kind->ends > most ? kind->ends : most;
    for (struct arrow_kind *kind = arrows->kinds; kind < arrows->kinds + KINDS; kind++)
        if (kind->ends > most / 4 * 3)
            kind->thinning = 2 * kind->thinning + 1;
    for (size_t i = 0; i < arrows->ends.count; i++) {
        const struct arrow_end *each = &arrows->ends.items[i];
        struct arrow_kind *kind = &arrows->kinds[each->kind];
        if (each->end.id & kind->thinning)
            kind->ends--;
        else
            arrows->ends.items[kept++] = *each;
    }
    arrows->ends.count = kept;
}

void arrows_add(struct arrows *arrows, uint32_t row, uint32_t rank, int64_t time, const struct message_end *end)
{
    if (!arrows->offered++)
        arrows->kinds = NEW(struct arrow_kind, KINDS);
    uint32_t kind = kind_of_end(rank, end);
    if (end->id & arrows->kinds[kind].thinning)
        return;
    PUSH(&arrows->ends, (struct arrow_end){*end, time, row, kind});
    arrows->kinds[kind].ends++;
    if (arrows->ends.count <= arrows->most_ends)
        return;
    while (arrows->ends.count > arrows->most_ends / 8 * 7)
        thin_out(arrows);
}

static int by_id_sends_first(const void *left, const void *right)
{
    const struct message_end *first = left, *second = right;
    return first->id != second->id ? COMPARE(first->id, second->id) : second->is_send - first->is_send;
}

struct arrow {
    const struct arrow_end *first, *second; /* the second is NULL if only one end is known */
};

static int by_time(const void *left, const void *right)
{
    const struct arrow_end *first = ((const struct arrow *)left)->first, *second = ((const struct arrow *)right)->first;
    return first->time != second->time ? COMPARE(first->time, second->time) : COMPARE(first->end.id, second->end.id);
}

json_t *arrows_pack(struct arrows *arrows)
{
    enum { WHOLE, ONLY_SENT, ONLY_RECEIVED };
    SCOPED ARRAY(struct arrow) all = {0};
    struct arrow_end *ends = arrows->ends.items;
    if (ends)
        qsort(ends, arrows->ends.count, sizeof *ends, by_id_sends_first);
    for (size_t i = 0; ends && i < arrows->ends.count; i++) {
        bool is_whole = i + 1 < arrows->ends.count && ends[i].end.id == ends[i + 1].end.id;
        PUSH(&all, (struct arrow){&ends[i], is_whole ? &ends[i + 1] : NULL});
        i += is_whole;
    }
    if (all.items)
        qsort(all.items, all.count, sizeof *all.items, by_time);
    struct writer shapes = {0}, times = {0};
    for (size_t i = 0; all.items && i < all.count; i++) {
        const struct arrow_end *first = all.items[i].first, *second = all.items[i].second;
        put_number(&shapes, second ? WHOLE : first->end.is_send ? ONLY_SENT : ONLY_RECEIVED);
        put_number(&shapes, first->row);
        put_number(&shapes, second ? second->row : first->end.peer);
        put_number(&shapes, first->end.bytes);
        put_number(&shapes, first->end.tag);
        put_number(&times, first->time - (i ? all.items[i - 1].first->time : 0));
        if (second)
            put_signed(&times, second->time - first->time);
    }
    json_t *data = json_pack("{sI sf so so}", "count", (json_int_t)all.count, "keptShare",
                             arrows->offered ? (double)arrows->ends.count / (double)arrows->offered : 1, "shapes",
                             pack_numbers(&shapes), "times", pack_numbers(&times));
    FREE_ALL(ends, arrows->kinds);
    return data;
}
