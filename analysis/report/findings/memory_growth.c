/* Memory that rises for as long as the run goes on. It costs no time, but it ends a longer run. */
#include "detection.h"

#include "cpus.h"
#include "phases.h"

#include <math.h>

enum { FEWEST_INTERVALS = 8, PARTS = 4 };

#define LEAST_BYTES (8 << 20)
#define LEAST_SHARE 0.05
#define LEAST_SECONDS 0.5

struct rise {
    uint32_t rank;
    double from, to; /* seconds */
    double bytes, last, rate;
    bool only_fills; /* what was allocated before */
};

static double middle_of(double first, double second, double third)
{
    return larger(smaller(first, second), smaller(larger(first, second), third));
}

/* A reading may fall on a temporary array, so it counts with its neighbours. */
static double level_at(const struct rank_interval *row, uint32_t index)
{
    return middle_of(row[index - 1].anonymous, row[index].anonymous, row[index + 1].anonymous);
}

/* The least that a part of the run holds must rise too, or memory is only coming and going. */
static double floor_of(const struct rank_interval *row, uint32_t first, uint32_t end)
{
    double least = INFINITY;
    for (uint32_t i = first; i < end; i++)
        least = smaller(least, row[i].anonymous);
    return least;
}

/* Of memory that belongs to no file. None, unless each part of the span has a fair share of it, and so has its end. */
static struct rise rise_of(const struct intervals *intervals, uint32_t rank, uint32_t first, uint32_t last)
{
    const struct rank_interval *row = row_of_rank(intervals, rank);
    while (last > first && row[last].anonymous <= 0)
        last--;
    if (last - first + 1 < FEWEST_INTERVALS)
        return (struct rise){.bytes = 0};
    first++;
    last--;
    struct rise rise = {rank,
                        intervals->items[first].end,
                        intervals->items[last].end,
                        level_at(row, last) - level_at(row, first),
                        level_at(row, last),
                        0,
                        false};
    /* A part that begins before the rise does not count for its rate. */
    uint32_t risen = first;
    while (risen + 2 < last && level_at(row, risen + 1) <= level_at(row, first) + rise.bytes / 100)
        risen++;
    rise.from = intervals->items[risen].end;
    rise.rate = (rise.last - level_at(row, risen)) / (rise.to - rise.from);
    rise.only_fills = row[last].private - row[first].private < rise.bytes / 4;
    bool is_steady = rise.bytes >= larger(LEAST_BYTES, LEAST_SHARE * rise.last) && rise.to - rise.from >= LEAST_SECONDS;
    uint32_t recent = (last - first) / (2 * PARTS) + 1;
    is_steady &= level_at(row, last) - level_at(row, last - recent) >= rise.bytes * recent / (last - first) / 3;
    for (uint32_t part = 0, length = last - first; is_steady && part < PARTS; part++) {
        uint32_t from = first + length * part / PARTS, to = first + length * (part + 1) / PARTS;
        is_steady = level_at(row, to) - level_at(row, from) >= rise.bytes / PARTS / 5 &&
                    floor_of(row, to, last + 1) > floor_of(row, from, last + 1);
    }
    return is_steady ? rise : (struct rise){.bytes = 0};
}

/* The longest that lasts to the end. It may begin late. */
static struct rise longest_rise(const struct intervals *intervals, uint32_t rank, uint32_t first, uint32_t last)
{
    enum { STARTS = 8, LATEST_START = 5 };
    struct rise rise = {.bytes = 0};
    for (uint32_t start = 0; rise.bytes <= 0 && start <= LATEST_START; start++)
        rise = rise_of(intervals, rank, first + (last - first) * start / STARTS, last);
    return rise;
}

static double job_rise(const struct profile *profile, uint32_t first, uint32_t last, double from)
{
    const struct intervals *intervals = intervals_of(profile);
    double bytes = 0;
    while (first + 1 < last && intervals->items[first].end < from)
        first++;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        const struct rank_interval *row = row_of_rank(intervals, rank);
        uint32_t end = last;
        while (end > first + 1 && row[end].anonymous <= 0)
            end--;
        bytes += level_at(row, end - 1) - level_at(row, first);
    }
    return bytes;
}

/* Where --memory has seen it allocated and not freed, or else where its pages were first touched. NO_ID if neither
 * comes near the amount. */
static def_id place_of_growth(const struct profile *profile, double from, double to, double bytes, const char **how)
{
    const struct intervals *intervals = intervals_of(profile);
    SCOPED double *leaked = new_path_values(profile, "bytes_leaked"), *touched = NEW(double, profile->path_count);
    double page = resource_of(profile->ranks, "page_bytes");
    FOR_PATHS(id, profile) {
        touched[id] = path_between(intervals, id, from, to).faults * page;
        /* What a path allocates once is its set-up. */
        leaked[id] = profile->paths[id].visits >= 2 * PARTS * profile->rank_count ? leaked[id] : 0;
    }
    bool is_leak = sum_of(profile, leaked) >= bytes / 2;
    /* More faults than that are on pages which are given back. Huge pages make fewer. */
    if (!is_leak && !(sum_of(profile, touched) > 0 && sum_of(profile, touched) <= 2 * bytes))
        return NO_ID;
    def_id place = users_focus_of(profile, is_leak ? leaked : touched).path;
    *how = text_of(is_leak ? " It is allocated in %s, and never freed." : " Its pages are first touched in %s.",
                   profile->paths[place].brief);
    return place;
}

/* The function that holds all of a step. */
static def_id place_of_steps(const struct profile *profile, struct phases phases)
{
    const struct path *counter = &profile->paths[phases.steps.marks->path];
    bool is_whole = counter->elapsed_total.mean >= 0.98 * (phases.end - phases.start) || counter->parent == NO_ID;
    return place_of(profile, is_whole ? phases.steps.marks->path : counter->parent);
}

static const char *advice_for(const struct search *search, const struct rise *rise, uint32_t rising_ranks)
{
    const struct profile *profile = search->profile;
    bool gains_work = false;
    for (const struct finding *each = search->found.items; each < search->found.items + search->found.count; each++)
        gains_work |= each->kind == FINDING_SLOWDOWN && each->rank == &profile->ranks[rise->rank];
    if (gains_work && rising_ranks < profile->rank_count && reported_imbalance(search) > 0)
        return "This rank's work grows with it, and the others' memory does not. Balancing the load evens out both.";
    if (rise->only_fills)
        return "The steps fill memory that was reserved before them. If its size goes with their number, write results "
               "out as they come, and keep only the latest.";
    return text_of(
        "At this rate a long run will run out of memory. Free what each step allocates, or use one buffer again. %s",
        cubex_metric(profile->cubex, "bytes_leaked") != NO_ID
            ? "The view 'memory' has what was never freed."
            : "With --memory, the report names the allocations that are never freed.");
}

void find_memory_growth(struct search *search)
{
    const struct profile *profile = search->profile;
    const struct intervals *intervals = intervals_of(profile);
    struct phases phases = phases_of(profile);
    if (intervals->count < FEWEST_INTERVALS)
        return;
    uint32_t first = 0, last = intervals->count - 1, count = 0;
    while (phases.is_known && first < last && intervals->items[first].end <= phases.start)
        first++;
    while (phases.is_known && first < last && intervals->items[last].start >= phases.end)
        last--;
    SCOPED uint32_t *numbers = NEW(uint32_t, profile->rank_count);
    struct rise worst = {.bytes = 0};
    double all = 0;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        struct rise rise = longest_rise(intervals, rank, first, last);
        worst = rise.bytes > worst.bytes ? rise : worst;
        all += rise.bytes;
        numbers[count] = profile->ranks[rank].number;
        count += rise.bytes > 0;
    }
    /* What the other ranks lose meanwhile has only moved. */
    if (!count || job_rise(profile, first, last, worst.from) < all / 2)
        return;
    const char *how = "";
    def_id place = place_of_growth(profile, worst.from, worst.to, all, &how);
    struct steps steps = phases.steps;
    const char *a_step = steps.count ? text_of(", or %s for each call of %s",
                                               bytes_text(worst.rate * step_seconds(steps.marks, last_mark(steps))),
                                               profile->paths[steps.marks->path].brief)
                                     : "";
    const struct rank *rank = &profile->ranks[worst.rank];
    report_at_any_cost(
        search,
        (struct finding){FINDING_MEMORY_GROWTH,
                         place != NO_ID ? place
                         : steps.count  ? place_of_steps(profile, phases)
                                        : 0,
                         0,
                         text_of("Memory grows by %s a second%s", bytes_text(worst.rate),
                                 place == NO_ID ? "" : text_of(" in %s", profile->paths[place].brief)),
                         text_of("%s rises by %s between %s and %s, and does not level off: %s an hour%s.%s%s",
                                 profile->job_ranks > 1 ? text_of("Rank %u's memory", rank->number) : "It",
                                 bytes_text(worst.bytes), seconds_text(worst.from), seconds_text(worst.to),
                                 bytes_text(worst.rate * 3600), a_step, how,
                                 count > 1 ? text_of(" It rises on ranks %s.", ranges_text(numbers, count)) : ""),
                         advice_for(search, &worst, count), .rank = rank});
}
