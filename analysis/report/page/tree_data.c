#include "page.h"

#include "formatting.h"
#include "sampled_time.h"
#include "terminal.h"
#include "thread_rows.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PATHS = 10000,
    EXACT_VALUES = 900000, /* the costliest paths keep a value for each thread */
    BINNED_VALUES = 500000,
    LEVELS = 64 * 64, /* a value is two digits of base 64, between the row's least and largest */
};

static json_t *json_spread(const struct profile *profile, const double *row, uint32_t bins)
{
    uint32_t count = profile->thread_count, least = 0, most = 0;
    double min = row[0], max = row[0], sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += row[i];
        if (row[i] < min)
            min = row[least = i];
        if (row[i] > max)
            max = row[most = i];
    }
    SCOPED char *text = NEW(char, 2 * (size_t)bins + 1);
    for (size_t bin = 0; bin < bins; bin++) {
        double largest = min;
        for (size_t i = bin * count / bins; i < (bin + 1) * count / bins; i++)
            largest = larger(largest, row[i]);
        long level = lround(smaller(1, ratio(largest - min, max - min)) * (LEVELS - 1));
        text[2 * bin] = base64_digits[level / 64];
        text[2 * bin + 1] = base64_digits[level % 64];
    }
    return json_pack("[oooiis]", json_number(min), json_number(sum / count), json_number(max), (int)least, (int)most,
                     text);
}

/* Seconds in the kernel, blocked and preempted; null if there are none. */
static json_t *json_accounts(const struct path *path)
{
    const double *amounts = path->amounts;
    if (amounts[AMOUNT_SYSTEM] + amounts[AMOUNT_BLOCKED] + amounts[AMOUNT_PREEMPTED] <= 0)
        return json_null();
    return json_pack("[ooo]", json_number(amounts[AMOUNT_SYSTEM]), json_number(amounts[AMOUNT_BLOCKED]),
                     json_number(amounts[AMOUNT_PREEMPTED]));
}

/* The workers of a team add their time to the path that forks it, but no visit. */
static double seconds_a_visit(const struct profile *profile, def_id id, const double *totals)
{
    const struct path *path = &profile->paths[id];
    SCOPED double *visits = path->visits > 0 && path->visitors < profile->thread_count
                                ? new_row(profile, profile->visits_metric, id)
                                : NULL;
    double seconds = 0;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        seconds += !visits || visits[i] > 0 ? totals[i] : 0;
    return ratio(seconds, path->visits);
}

/* The part of a path's self time that shares are of, as in the view flat. */
static double counted_self(const struct path *path)
{
    const struct function *function = path->function;
    return path->activity == ACTIVITY_UNCOUNTED
               ? 0
               : path->self.sum * (1 - ratio(function->waiting_for_workers, function->self.sum));
}

/* For each path, the same with its callees. */
static double *new_counted_seconds(const struct profile *profile)
{
    double *seconds = NEW(double, profile->path_count);
    for (def_id id = profile->path_count; id--;) {
        seconds[id] += counted_self(&profile->paths[id]);
        if (profile->paths[id].parent != NO_ID)
            seconds[profile->paths[id].parent] += seconds[id];
    }
    return seconds;
}

static json_t *json_path(const struct profile *profile, def_id id, json_int_t parent, json_int_t function,
                         uint32_t bins, double counted)
{
    const struct path *path = &profile->paths[id];
    SCOPED double *self = new_self_row(profile, id);
    SCOPED double *total = path->end == id + 1 ? NULL
                           : metric_at(profile->definitions, profile->time_metric)->is_inclusive
                               ? new_row(profile, profile->time_metric, id)
                               : new_activity_row(profile, id, ~0U);
    return json_pack("[IIiooooo o b o ooo]", parent, function, (int)drawn_share(path->activity),
                     json_number(path->total), json_number(path->self.sum), json_number(path->visits),
                     json_spread(profile, self, bins), total ? json_spread(profile, total, bins) : json_null(),
                     path->brief == path->function->brief ? json_null() : page_name(path->brief), is_estimated(path),
                     json_accounts(path), json_number(seconds_a_visit(profile, id, total ? total : self)),
                     json_number(counted), json_number(counted_self(path)));
}

/* For each path, its number of bins; 0 if it is left out. A caller is never cheaper than its callees. */
static uint32_t *new_bins(const struct profile *profile)
{
    SCOPED double *weights = NEW(double, profile->path_count);
    for (def_id id = profile->path_count; id--;) {
        const struct path *path = &profile->paths[id];
        if (path->is_selected && !path->is_device)
            weights[id] = larger(weights[id], larger(path->total, 1e-30));
        if (path->parent != NO_ID)
            weights[path->parent] = larger(weights[path->parent], weights[id]);
    }
    SCOPED size_t *order = falling_order(weights, profile->path_count);
    uint32_t *bins = NEW(uint32_t, profile->path_count);
    uint32_t kept = profile->path_count < MOST_PATHS ? profile->path_count : MOST_PATHS;
    uint64_t exact_values = 0;
    for (uint32_t i = 0; i < kept && weights[order[i]] > 0; i++) {
        uint32_t few = BINNED_VALUES / 2 / kept;
        exact_values += (uint64_t)profile->thread_count * (profile->paths[order[i]].end > order[i] + 1 ? 2 : 1);
        bins[order[i]] = exact_values <= EXACT_VALUES || profile->thread_count < few ? profile->thread_count : few;
    }
    return bins;
}

json_t *new_tree_data(const struct profile *profile, uint32_t *places)
{
    enum { NAME_BYTES = 1000000 }; /* beyond them, only short names are kept */
    json_t *paths = json_array(), *functions = json_array();
    uint32_t *bins = new_bins(profile), *function_places = NEW(uint32_t, profile->function_count), left_out = 0;
    size_t name_bytes = 0;
    SCOPED double *counted = new_counted_seconds(profile);
    double all_counted = profile->self_seconds;
    for (uint32_t i = 0; i < profile->function_count; i++)
        all_counted -= profile->functions[i].waiting_for_workers;
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        const struct function *function = path->function;
        progress_show("Making the page", (double)id / profile->path_count);
        if (!bins[id]) {
            places[id] = path->parent == NO_ID ? 0 : places[path->parent];
            left_out += path->is_selected && !path->is_device;
            continue;
        }
        uint32_t *place = &function_places[function - profile->functions];
        if (!*place) {
            json_t *whole =
                function->name != function->brief && name_bytes < NAME_BYTES ? page_name(function->name) : json_null();
            name_bytes += json_string_length(whole);
            json_array_append_new(functions, json_pack("[ooob]", page_name(function->brief), whole,
                                                       page_name(source_text(function->file, function->line)),
                                                       function->is_throttled));
            *place = (uint32_t)json_array_size(functions);
        }
        places[id] = (uint32_t)json_array_size(paths);
        json_array_append_new(paths,
                              json_path(profile, id, path->parent == NO_ID ? -1 : (json_int_t)places[path->parent],
                                        *place - 1, bins[id], counted[id]));
    }
    progress_end();
    free(bins);
    free(function_places);
    return json_pack("{so so sI so}", "paths", paths, "functions", functions, "leftOut", (json_int_t)left_out,
                     "countedSeconds", json_number(all_counted));
}
