/* analysis.json. Every list is cut to its largest entries, so the size does not depend on the trace's. */
#include "outputs.h"

#include "layout.h"
#include "library_code.h"

enum { PATTERN_PATHS = 20, MOST_CAUSES = 200, MOST_CAUSE_PATHS = 100, MOST_CRITICAL_PATHS = 200 };

struct builder {
    const struct analysis *analysis;
    const struct program *program;
    uint32_t path_count;
    json_t *callpaths;
    uint32_t *indexes; /* by call path: one more than its index in `callpaths` */
    struct reasons reasons;
};

/* A call path's sum of some value over the locations. */
struct spread {
    double worst;
    def_id worst_location;
    uint32_t locations;
};

static json_t *checked(json_t *value)
{
    require_memory(value);
    return value;
}

#define PACK(...) checked(json_pack(__VA_ARGS__))

static void append(json_t *list, json_t *value)
{
    require_memory(json_array_append_new(list, value) == 0);
}

static bool is_in_called_library(const struct definitions *definitions, def_id callpath)
{
    return is_library_code(definitions, callpath_at(definitions, callpath)->region) &&
           own_caller(definitions, callpath) != callpath;
}

static double in_seconds(const struct builder *builder, double ticks)
{
    return seconds(builder->program, ticks);
}

static int callpath_index(struct builder *builder, def_id wanted)
{
    const struct definitions *definitions = &builder->program->trace.definitions;
    SCOPED ARRAY(def_id) missing = {0};
    for (def_id id = wanted; id != NO_ID && !builder->indexes[id]; id = callpath_at(definitions, id)->parent)
        PUSH(&missing, id);
    while (missing.count) {
        def_id id = missing.items[--missing.count], parent = callpath_at(definitions, id)->parent;
        const struct region_def *region = region_of(builder->program, id);
        append(builder->callpaths,
               PACK("{ss ss sI so sI so*}", "name", string_at(definitions, region->name), "file",
                    string_at(definitions, region->file), "line", (json_int_t)region->line, "parent",
                    parent == NO_ID ? json_null() : json_integer(builder->indexes[parent] - 1), "cnode",
                    (json_int_t)builder->analysis->paths[id].cnode, "is_library",
                    is_in_called_library(definitions, id) ? json_true() : NULL));
        builder->indexes[id] = (uint32_t)json_array_size(builder->callpaths);
    }
    return (int)builder->indexes[wanted] - 1;
}

/* A place, followed by the fields of `rest`, which is used up. */
static json_t *placed(const struct builder *builder, def_id location, json_t *rest)
{
    const struct definitions *definitions = &builder->program->trace.definitions;
    const struct location_def *def = location_at(definitions, location);
    json_t *place =
        PACK("{sI sI ss*}", "rank", (json_int_t)rank_of(builder->program, location), "thread", (json_int_t)def->thread,
             "stream", is_stream(builder->program, location) ? string_at(definitions, def->name) : NULL);
    require_memory(!rest || json_object_update_new(place, rest) == 0);
    return place;
}

/* The call paths with the largest sums of a pattern, or with PATTERN_NONE of the cost. */
static json_t *largest_paths(struct builder *builder, enum pattern pattern, size_t most, double *total)
{
    SCOPED double *sums = NEW(double, builder->path_count);
    SCOPED struct spread *spreads = NEW(struct spread, builder->path_count);
    for (size_t i = 0; i < builder->analysis->severities.count; i++) {
        const struct severity *severity = &builder->analysis->severities.items[i];
        double value = pattern == PATTERN_NONE ? cost_in_all(severity->cost)
                       : severity->waits       ? (double)severity->waits[pattern]
                                               : 0;
        struct spread *spread = &spreads[severity->callpath];
        sums[severity->callpath] += value;
        *total += value;
        spread->locations += value > 0;
        if (value > spread->worst)
            *spread = (struct spread){value, severity->location, spread->locations};
    }
    json_t *list = checked(json_array());
    SCOPED size_t *order = falling_order(sums, builder->path_count);
    for (size_t i = 0; i < most && i < builder->path_count && sums[order[i]] > 0; i++) {
        const struct spread *spread = &spreads[order[i]];
        json_t *worst =
            placed(builder, spread->worst_location, PACK("{sf}", "time", in_seconds(builder, spread->worst)));
        append(list, PACK("{si sf sI so}", "callpath", callpath_index(builder, (def_id)order[i]),
                          pattern == PATTERN_NONE ? "cost" : "time", in_seconds(builder, sums[order[i]]), "locations",
                          (json_int_t)spread->locations, "worst", worst));
    }
    return list;
}

static json_t *json_patterns(struct builder *builder, double *waiting)
{
    json_t *found = checked(json_object());
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        uint64_t count = builder->analysis->statistics.patterns[pattern].count;
        uint64_t waits = builder->analysis->statistics.patterns[pattern].offered;
        if (!count && pattern != PATTERN_IDLE_THREADS)
            continue;
        double total = 0;
        json_t *paths = largest_paths(builder, pattern, PATTERN_PATHS, &total);
        json_t *entry = PACK("{ss sf sI sI sb so}", "title", pattern_table[pattern].title, "time",
                             in_seconds(builder, total), "count", (json_int_t)count, "waits_left_out",
                             (json_int_t)(waits > LONGEST_WAITS ? waits - LONGEST_WAITS : 0), "is_waiting",
                             pattern_table[pattern].is_waiting, "callpaths", paths);
        require_memory(!total || json_object_set(found, pattern_table[pattern].metric, entry) == 0);
        json_decref(entry);
        *waiting += pattern_table[pattern].is_waiting ? total : 0;
    }
    return found;
}

static json_t *describe_cause(struct builder *builder, const struct severity *severity)
{
    const struct cost *cost = severity->cost;
    int callpath = callpath_index(builder, severity->callpath);
    double times[VICTIMS];
    for (size_t i = 0; i < VICTIMS; i++)
        times[i] = cost->victims[i].time;
    json_t *victims = checked(json_array());
    SCOPED size_t *order = falling_order(times, VICTIMS);
    for (size_t i = 0; i < VICTIMS && times[order[i]] > 0; i++)
        append(victims, PACK("{si sf}", "callpath", callpath_index(builder, cost->victims[order[i]].callpath), "time",
                             in_seconds(builder, times[order[i]])));
    enum reason reason = reason_for(&builder->reasons, severity);
    return placed(builder, severity->location,
                  PACK("{si sf sf sf sf sf sf so ss? ss}", "callpath", callpath, "delay",
                       in_seconds(builder, delay_of(severity)), "cost", in_seconds(builder, cost_in_all(cost)),
                       "direct_cost", in_seconds(builder, cost->direct), "indirect_cost",
                       in_seconds(builder, cost->indirect), "idle_cost", in_seconds(builder, cost->idle), "host_cost",
                       in_seconds(builder, cost->host), "victims", victims, "reason", reason_keys[reason], "text",
                       cause_text(builder->analysis, severity, reason)));
}

static json_t *json_causes(struct builder *builder)
{
    size_t count = builder->analysis->severities.count;
    SCOPED double *costs = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        costs[i] = cost_in_all(builder->analysis->severities.items[i].cost);
    json_t *list = checked(json_array());
    SCOPED size_t *order = falling_order(costs, count);
    for (size_t i = 0; i < MOST_CAUSES && i < count && costs[order[i]] > 0; i++)
        append(list, describe_cause(builder, &builder->analysis->severities.items[order[i]]));
    return list;
}

static json_t *json_waits(struct builder *builder)
{
    SCOPED ARRAY(const struct wait_state *) waits = {0};
    SCOPED ARRAY(double) durations = {0};
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const struct wait_state *longest = builder->analysis->statistics.patterns[pattern].longest;
        for (size_t i = 0; longest && i < LONGEST_WAITS; i++) {
            PUSH(&waits, &longest[i]);
            PUSH(&durations, (double)longest[i].duration);
        }
    }
    json_t *list = checked(json_array());
    SCOPED size_t *order = falling_order(durations.items, durations.count);
    for (size_t i = 0; i < waits.count && waits.items[order[i]]->duration; i++) {
        const struct wait_state *wait = waits.items[order[i]];
        const struct severity *severity = &builder->analysis->severities.items[wait->severity];
        append(list, placed(builder, severity->location,
                            PACK("{ss si sf sf so}", "pattern", pattern_table[wait->pattern].metric, "callpath",
                                 callpath_index(builder, severity->callpath), "start",
                                 in_seconds(builder, (double)wait->enter), "end",
                                 in_seconds(builder, (double)(wait->enter + wait->duration)), "cause",
                                 wait->cause == NO_ID ? json_null() : placed(builder, wait->cause, NULL))));
    }
    return list;
}

static json_t *json_critical_path(struct builder *builder)
{
    double *times = NEW(double, builder->path_count), length = 0;
    for (def_id id = 0; id < builder->path_count; id++)
        length += times[id] = builder->analysis->paths[id].critical;
    json_t *paths = checked(json_array()), *segments = checked(json_array());
    SCOPED size_t *order = falling_order(times, builder->path_count);
    for (size_t i = 0; i < MOST_CRITICAL_PATHS && i < builder->path_count && times[order[i]] > 0; i++)
        append(paths, PACK("{si sf sf}", "callpath", callpath_index(builder, (def_id)order[i]), "time",
                           in_seconds(builder, times[order[i]]), "imbalance",
                           in_seconds(builder, builder->analysis->paths[(def_id)order[i]].imbalance)));
    free(times);
    const struct segments *all = &builder->analysis->segments;
    for (size_t i = 0; i < all->list.count; i++) {
        const struct segment *segment = &all->list.items[i];
        append(segments,
               placed(builder, segment->location,
                      PACK("{sf sf so*}", "start", in_seconds(builder, (double)segment->start), "end",
                           in_seconds(builder, (double)segment->end), "own_end",
                           segment->own_end < segment->end ? json_real(in_seconds(builder, (double)segment->own_end))
                                                           : NULL)));
    }
    return PACK("{sf so sf so}", "length", in_seconds(builder, length), "callpaths", paths, "resolution",
                in_seconds(builder, (double)all->resolution), "segments", segments);
}

static json_t *json_efficiency(const struct builder *builder)
{
    const struct analysis *run = builder->analysis;
    if (!run->uses_mpi || !run->span)
        return json_null();
    return PACK("{sf sf sf sf sf sf}", "run_time", in_seconds(builder, run->span), "ideal_time",
                in_seconds(builder, run->ideal_span), "load_balance", ratio(run->mean_outside, run->most_outside),
                "communication", ratio(run->most_outside, run->span), "serialisation",
                smaller(ratio(run->most_outside, run->ideal_span), 1), "transfer", ratio(run->ideal_span, run->span));
}

static json_t *json_what_if(const struct builder *builder)
{
    static const char *const names[SCENARIO_COUNT] = {"instant_network", "network", "balance", "speed_up", "together"};
    const struct analysis *run = builder->analysis;
    json_t *list = checked(json_array());
    for (enum scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
        if (!run->scenarios->is_asked[scenario] || (scenario == SCENARIO_INSTANT_NETWORK && !run->uses_mpi))
            continue;
        double end = run->predicted_end[scenario];
        append(list, PACK("{ss ss sf sf}", "scenario", names[scenario], "text", scenario_text(run->scenarios, scenario),
                          "run_time", in_seconds(builder, end - (double)run->start), "gain",
                          in_seconds(builder, (double)run->end - end)));
    }
    return list;
}

static json_t *json_counts(const struct counts *counts)
{
#define COUNT(name) #name, (json_int_t)counts->name
    return PACK("{sI sI sI sI sI sI}", COUNT(messages), COUNT(collectives), COUNT(unmatched_sends),
                COUNT(unmatched_receives), COUNT(incomplete_collectives), COUNT(clock_corrections));
}

static json_t *json_preemption(const struct reasons *reasons)
{
    const char *text = preemption_text(reasons);
    return !text ? json_null()
                 : PACK("{sI sI sf ss}", "rank", (json_int_t)reasons->worst.rank, "thread",
                        (json_int_t)reasons->worst.thread, "time", reasons->worst.seconds, "text", text);
}

static void set(json_t *object, const char *key, json_t *value)
{
    require_memory(json_object_set_new(object, key, value) == 0);
}

json_t *analysis_json(const struct analysis *analysis)
{
    const struct program *program = analysis->program;
    uint32_t path_count = count_of(&program->trace.definitions, KIND_CALLPATH);
    struct builder builder = {
        analysis, program, path_count, checked(json_array()), NEW(uint32_t, path_count), reasons_of(analysis)};
    json_t *json =
        PACK("{si s{sI sI sI sI sf sf} so so so}", "format_version", ANALYSIS_FORMAT_VERSION, "trace", "ranks",
             (json_int_t)program->process_count, "locations", (json_int_t)program->trace.thread_count, "streams",
             (json_int_t)program->trace.stream_count, "events", (json_int_t)analysis->counts.records, "run_time",
             seconds(program, (double)(analysis->end - analysis->start)), "total_time",
             seconds(program, analysis->total_time), "notes", notes_of(analysis), "counts",
             json_counts(&analysis->counts), "callpaths", builder.callpaths);
    if (program->trace.written.seconds > 0)
        set(json, "unfinished_seconds", json_real(program->trace.written.seconds));
    double waiting = 0, cost = 0;
    set(json, "patterns", json_patterns(&builder, &waiting));
    set(json, "waiting_time", json_real(seconds(program, waiting)));
    set(json, "causes", json_causes(&builder));
    set(json, "causes_by_callpath", largest_paths(&builder, PATTERN_NONE, MOST_CAUSE_PATHS, &cost));
    set(json, "efficiency", json_efficiency(&builder));
    set(json, "what_if", json_what_if(&builder));
    set(json, "critical_path", json_critical_path(&builder));
    set(json, "waits", json_waits(&builder));
    set(json, "preemption", json_preemption(&builder.reasons));
    FREE_ALL(builder.reasons.preempted.items, builder.indexes);
    return json;
}
