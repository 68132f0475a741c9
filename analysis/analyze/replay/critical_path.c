#include "critical_path.h"

#include <string.h>

enum { LEAST_LIMIT = 1 << 13, KEPT = 2 /* the mark of a link that ends a path or has several followers */ };

/* The subject of a hop that stands for several dropped ones. */
#define JOINED_HOPS UINT32_MAX

/* Keeps, of too many hops, the last and those whose segments reach across a multiple of the resolution. They are listed
 * last first. */
static void thin_out(struct paths *paths, link_list *hops)
{
    if (hops->count <= MOST_SEGMENTS + 2)
        return;
    int64_t length = hops->items[0].ticks > paths->trace_length ? hops->items[0].ticks : paths->trace_length;
    if (paths->resolution < 2 * (length / MOST_SEGMENTS + 1))
        paths->resolution = 2 * (length / MOST_SEGMENTS + 1);
    size_t kept = 1;
    for (size_t i = 1, last_kept = 0; i < hops->count; i++) {
        int64_t end = hops->items[kept - 1].ticks;
        if (hops->items[i].ticks / paths->resolution >= end / paths->resolution && i + 1 < hops->count)
            continue;
        if (last_kept + 1 < i)
            hops->items[kept++] = (struct link){NO_PATH, JOINED_HOPS, hops->items[i - 1].ticks};
        hops->items[kept++] = hops->items[last_kept = i];
    }
    hops->count = kept;
}

struct condenser {
    struct link *old;
    unsigned char *marks;
    uint32_t *places; /* by subject: one more than its index in `sums` */
    link_list sums, hops;
};

/* Earlier stretches have been condensed, and their last links hold their new ids in `previous`. */
static void condense_stretch(struct paths *paths, struct condenser *condenser, path_id last)
{
    path_id at = last;
    condenser->sums.count = condenser->hops.count = 0;
    do {
        struct link link = condenser->old[at];
        at = link.previous;
        if (link.subject & PATH_HOP) {
            PUSH(&condenser->hops, link);
        } else if (condenser->places[link.subject]) {
            condenser->sums.items[condenser->places[link.subject] - 1].ticks += link.ticks;
        } else {
            PUSH(&condenser->sums, link);
            condenser->places[link.subject] = (uint32_t)condenser->sums.count;
        }
    } while (at != NO_PATH && condenser->marks[at] < KEPT);

    path_id path = at == NO_PATH ? NO_PATH : condenser->old[at].previous;
    thin_out(paths, &condenser->hops);
    for (size_t i = condenser->hops.count; i--;)
        path = path_extend(paths, path, condenser->hops.items[i].subject, condenser->hops.items[i].ticks);
    for (size_t i = 0; i < condenser->sums.count; i++) {
        path = path_extend(paths, path, condenser->sums.items[i].subject, condenser->sums.items[i].ticks);
        condenser->places[condenser->sums.items[i].subject] = 0;
    }
    condenser->old[last].previous = path;
}

static void mark(struct condenser *condenser, path_id end)
{
    path_id at = end;
    for (; at != NO_PATH && !condenser->marks[at]; at = condenser->old[at].previous)
        condenser->marks[at] = 1;
    if (at != NO_PATH)
        condenser->marks[at] = KEPT;
    if (end != NO_PATH)
        condenser->marks[end] = KEPT;
}

void paths_condense(struct paths *paths, path_id *const *ends, size_t end_count, size_t subjects)
{
    size_t count = paths->links.count;
    struct condenser condenser = {paths->links.items, NEW(unsigned char, count), .places = NEW(uint32_t, subjects)};
    for (size_t i = 0; i < end_count; i++)
        mark(&condenser, *ends[i]);
    link_list old = paths->links;
    paths->links = paths->spare;
    paths->links.count = 0;
    paths->spare = old;
    for (unsigned char *next = condenser.marks; (next = memchr(next, KEPT, count - (next - condenser.marks))); next++)
        condense_stretch(paths, &condenser, (path_id)(next - condenser.marks));
    for (size_t i = 0; i < end_count; i++)
        *ends[i] = *ends[i] == NO_PATH ? NO_PATH : condenser.old[*ends[i]].previous;
    paths->limit = LEAST_LIMIT + 6 * paths->links.count + subjects;
    FREE_ALL(condenser.marks, condenser.places, condenser.sums.items, condenser.hops.items);
}

struct segments path_segments(struct paths *paths, path_id path, int64_t end_time)
{
    link_list hops = {0};
    for (; path != NO_PATH; path = paths->links.items[path].previous)
        if (paths->links.items[path].subject & PATH_HOP)
            PUSH(&hops, paths->links.items[path]);
    thin_out(paths, &hops);
    struct segments segments = {.resolution = paths->resolution};
    for (size_t i = hops.count; i--;) {
        int64_t end = i ? hops.items[i - 1].ticks : end_time;
        struct segment segment = {hops.items[i].subject & ~PATH_HOP, hops.items[i].ticks, end, end};
        struct segment *last = segments.list.count ? &segments.list.items[segments.list.count - 1] : NULL;
        if (last && hops.items[i].subject == JOINED_HOPS)
            last->end = end;
        else if (last && last->location == segment.location && last->own_end == last->end)
            last->end = last->own_end = end;
        else if (segment.end > segment.start || (i && hops.items[i - 1].subject == JOINED_HOPS))
            PUSH(&segments.list, segment);
    }
    free(hops.items);
    return segments;
}
