#include "detection.h"

#include "cpus.h"

#include <stdlib.h>

#define FINDING_KEY(name, key, view, gaps) key,
#define FINDING_VIEW(name, key, view, gaps) view,
#define FINDING_GAPS(name, key, view, gaps) gaps,
const char *const finding_keys[] = {FINDING_KINDS(FINDING_KEY)}, *const finding_views[] = {FINDING_KINDS(FINDING_VIEW)};
const unsigned finding_gaps[] = {FINDING_KINDS(FINDING_GAPS)};

static void (*const detectors[])(struct search *) = {
    measure_device_time,
    find_shared_cpus,
    find_slow_imports,
    find_interpreter_lock,
    find_pickled_messages,
    find_garbage_collection,
    find_polling,
    find_small_messages,
    find_io,
    find_allocation,
    find_blocking,
    find_device_copies,
    find_small_kernels,
    find_device_imbalance,
    find_idle_devices,
    find_team_flaws,
    find_pthread_flaws,
    find_pool_imbalance,
    find_serial_code,
    find_rank_imbalance,
    find_moving_imbalance,
    find_communication,
    find_slowdown,
    find_memory_growth,
    find_sleep,
    find_unoptimised_builds,
    find_scalar_loops,
    find_dominant_code,
    note_set_up,
};

static int by_falling_cost(const void *left, const void *right)
{
    const struct finding *first = left, *second = right;
    if (first->seconds != second->seconds)
        return first->seconds < second->seconds ? 1 : -1;
    return COMPARE(first->path, second->path);
}

/* The cost of such a flaw was measured, and what vectors would win is a guess. */
static void put_parallel_flaws_first(struct findings *found)
{
    for (struct finding *next = found->items; next < found->items + found->count; next++) {
        for (struct finding *flaw = next;
             flaw > found->items && flaw->kind <= FINDING_SHARED_CPUS && flaw[-1].kind >= FINDING_SCALAR_LOOP; flaw--) {
            struct finding hint = flaw[-1];
            flaw[-1] = *flaw;
            *flaw = hint;
        }
    }
}

/* Both have the same paths. */
static const struct profile *with_all_ranks(const struct profile *profile)
{
    if (profile->rank_count + profile->missing_ranks.count >= profile->job_ranks)
        return profile;
    return profile_aggregate(profile->source, profile->experiment, LASTING(struct selection, 1));
}

static bool is_selected(const struct profile *profile, const struct finding *finding)
{
    const struct path *path = &profile->paths[finding->path];
    return path->is_selected && (path->total > 0 || path->visits > 0) &&
           (!finding->rank || rank_is_selected(profile->selection, finding->rank->number));
}

struct findings find_all(const struct profile *selected)
{
    const double least_share = 0.05, least_seconds = 0.01;
    const struct profile *profile = with_all_ranks(selected);
    struct search search = {.profile = profile,
                            .least_seconds = larger(least_seconds, least_share * profile->run_seconds),
                            .preemption_delay = preemption_delay(profile),
                            .explained = LASTING(double, profile->path_count),
                            .hidden = LASTING(double, profile->path_count)};
    const double most_misplaced = 0.04; /* a wait for a CPU goes to the path of the next sample */
    search.misplaced = smaller(most_misplaced, search.preemption_delay / 3);
    for (size_t i = 0; profile->path_count && i < LENGTH(detectors); i++)
        detectors[i](&search);
    struct findings found = {search.found.items, .run_seconds = profile->run_seconds};
    for (size_t i = 0; i < search.found.count; i++)
        if (is_selected(selected, &found.items[i]))
            found.items[found.count++] = found.items[i];
    if (found.items) {
        qsort(keep(found.items), found.count, sizeof *found.items, by_falling_cost);
        put_parallel_flaws_first(&found);
    }
    return found;
}
