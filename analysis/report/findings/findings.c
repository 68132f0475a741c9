#include "search.h"

#include <stdlib.h>

#define FINDING_KEY(name, key, view) key,
#define FINDING_VIEW(name, key, view) view,
const char *const finding_keys[] = {FINDING_KINDS(FINDING_KEY)}, *const finding_views[] = {FINDING_KINDS(FINDING_VIEW)};

static void (*const detectors[])(struct search *) = {
    find_shared_cpus,    find_polling,       find_small_messages, find_io,
    find_allocation,     find_team_flaws,    find_pthread_flaws,  find_serial_code,
    find_rank_imbalance, find_communication, find_dominant_code,
};

static int by_falling_cost(const void *left, const void *right)
{
    const struct finding *first = left, *second = right;
    if (first->seconds != second->seconds)
        return first->seconds < second->seconds ? 1 : -1;
    return (first->path > second->path) - (first->path < second->path);
}

struct findings find_all(const struct study *study)
{
    const double least_share = 0.05, least_seconds = 0.01;
    struct search search = {.study = study,
                            .least_seconds = larger(least_seconds, least_share * study->run_seconds),
                            .explained = NEW(double, study->path_count)};
    for (size_t i = 0; study->path_count && i < LENGTH(detectors); i++)
        detectors[i](&search);
    free(search.explained);
    struct findings found = search.found;
    found.count = 0;
    for (size_t i = 0; i < search.found.count; i++)
        if (study->paths[found.items[i].path].is_selected)
            found.items[found.count++] = found.items[i];
    if (found.items)
        qsort(keep(found.items), found.count, sizeof *found.items, by_falling_cost);
    return found;
}
