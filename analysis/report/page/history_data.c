/* The history, as series with a value for each interval. */
#include "page.h"

#include "history_view.h"
#include "phases.h"

enum { MOST_FUNCTIONS = 200, MOST_RANK_ROWS = 128 };

static json_t *json_series(const double *values, uint32_t count)
{
    json_t *series = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(series, values[i] == 0 ? json_integer(0) : json_number(values[i]));
    return series;
}

/* Of the member that lies at `offset` in each interval. */
static json_t *json_member(const struct intervals *intervals, size_t offset)
{
    double values[MOST_REPORTED_INTERVALS];
    for (uint32_t i = 0; i < intervals->count; i++)
        memcpy(&values[i], (const char *)&intervals->items[i] + offset, sizeof *values);
    return json_series(values, intervals->count);
}

static json_t *json_shares(const struct intervals *intervals)
{
    json_t *list = json_array();
    for (enum share share = 0; share < SHARE_COUNT; share++)
        json_array_append_new(list, json_member(intervals, offsetof(struct interval, shares) + share * sizeof(double)));
    return list;
}

static json_t *json_bytes(const struct profile *profile, const struct intervals *intervals)
{
    json_t *list = json_array();
    for (enum byte_count count = 0; count < BYTE_COUNTS; count++)
        json_array_append_new(list,
                              is_worth_a_chart(profile, count)
                                  ? json_member(intervals, offsetof(struct interval, bytes) + count * sizeof(double))
                                  : json_array());
    return list;
}

/* Any range may be chosen, so a function counts by the interval in which it has most. */
static json_t *json_functions(const struct profile *profile, const struct intervals *intervals)
{
    SCOPED double *peaks = NEW(double, profile->function_count);
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        double peak = 0;
        for (uint32_t i = 0; intervals->of_paths[id] && is_in_history(path) && i < intervals->count; i++)
            peak = larger(peak, intervals->of_paths[id][i].seconds);
        peaks[path->function - profile->functions] += peak;
    }
    SCOPED size_t *order = falling_order(peaks, profile->function_count);
    json_t *list = json_array();
    for (size_t i = 0; i < profile->function_count && i < MOST_FUNCTIONS && peaks[order[i]] > 0; i++) {
        const struct function *function = &profile->functions[order[i]];
        double seconds[MOST_REPORTED_INTERVALS];
        function_series(profile, function, seconds);
        json_array_append_new(list, json_pack("{so si so}", "name", page_name(function->brief), "share",
                                              (int)drawn_share(function->activity), "seconds",
                                              json_series(seconds, intervals->count)));
    }
    return list;
}

static json_t *json_function_total(const struct profile *profile, const struct intervals *intervals)
{
    double seconds[MOST_REPORTED_INTERVALS] = {0};
    FOR_PATHS(id, profile)
        for (uint32_t i = 0; intervals->of_paths[id] && is_in_history(&profile->paths[id]) && i < intervals->count; i++)
            seconds[i] += intervals->of_paths[id][i].seconds;
    return json_series(seconds, intervals->count);
}

/* A row stands for a block of ranks, and has the busiest one's percent of time outside MPI, or -1. */
static json_t *json_ranks(const struct profile *profile, const struct intervals *intervals)
{
    uint32_t block = (profile->rank_count + MOST_RANK_ROWS - 1) / MOST_RANK_ROWS;
    json_t *rows = json_array();
    for (uint32_t first = 0; profile->has_mpi && profile->rank_count > 1 && first < profile->rank_count;
         first += block) {
        uint32_t end = first + block < profile->rank_count ? first + block : profile->rank_count;
        json_t *percents = json_array();
        for (uint32_t i = 0; i < intervals->count; i++) {
            double most = -1, seconds = intervals->items[i].end - intervals->items[i].start;
            for (uint32_t rank = first; rank < end; rank++) {
                const struct rank_interval *own = &row_of_rank(intervals, rank)[i];
                if (own->counted > seconds / 10)
                    most = larger(most, 100 * larger(0, 1 - own->mpi / own->counted));
            }
            json_array_append_new(percents, json_integer(lround(most)));
        }
        json_array_append_new(rows, json_pack("{sI sI so}", "first", (json_int_t)profile->ranks[first].number, "last",
                                              (json_int_t)profile->ranks[end - 1].number, "percents", percents));
    }
    return rows;
}

json_t *new_history_data(const struct profile *profile)
{
    const struct intervals *intervals = intervals_of(profile);
    if (!intervals->count)
        return json_pack("{so}", "missing", json_clean_text(history_gap(profile)));
    struct steps steps = phases_of(profile).steps;
    double step_seconds[MOST_REPORTED_INTERVALS];
    for (uint32_t i = 0; i < intervals->count; i++)
        step_seconds[i] = step_seconds_in(steps, &intervals->items[i]);
    return json_pack("{so so so so so so so so so}", "ends", json_member(intervals, offsetof(struct interval, end)),
                     "shares", json_shares(intervals), "steps", json_series(step_seconds, intervals->count), "memory",
                     json_member(intervals, offsetof(struct interval, memory)), "bytes", json_bytes(profile, intervals),
                     "note", json_clean_text(history_note(profile)), "functions", json_functions(profile, intervals),
                     "functionTotal", json_function_total(profile, intervals), "ranks", json_ranks(profile, intervals));
}
