#include "page.h"

#include "arrows.h"
#include "calls.h"
#include "formatting.h"

enum {
    MOST_ROWS = 256,
    LEAST_CALLS = 64 * MOST_ROWS,
    BYTES_A_CALL = 4,       /* at best */
    ROOM_FOR_EACH_END = 16, /* an arrow's end takes about a quarter of that */
};

struct row {
    def_id location;
    uint32_t rank;
    bool is_stream;
    uint64_t receives;
    struct calls calls;
};

struct timeline {
    const struct definitions *definitions;
    ARRAY(struct row) rows;
    ARRAY(struct call) stack;
    enum share *shares;         /* by region, on a thread */
    size_t weight, most_weight; /* of all rows' calls */
    int64_t last_time;
    struct arrows messages, launches;
};

static struct row *last_row(const struct timeline *timeline)
{
    return &timeline->rows.items[timeline->rows.count - 1];
}

static void begin_row(void *data, def_id id)
{
    struct timeline *timeline = data;
    const struct location_def *location = location_at(timeline->definitions, id);
    PUSH(&timeline->rows, (struct row){id, process_at(timeline->definitions, location->process)->rank,
                                       .is_stream = location->type == LOCATION_STREAM});
}

/* The largest row always gives way, so a busy thread takes no detail from a quiet one. */
static void fit_rows(struct timeline *timeline)
{
    for (bool can_shrink = true; can_shrink && timeline->weight > timeline->most_weight;) {
        struct calls *largest = &timeline->rows.items[0].calls;
        for (struct row *row = timeline->rows.items; row <= last_row(timeline); row++)
            largest = calls_weight(&row->calls) > calls_weight(largest) ? &row->calls : largest;
        timeline->weight -= calls_weight(largest);
        can_shrink = calls_coarsen(largest);
        timeline->weight += calls_weight(largest);
    }
}

/* On a device's stream, a kernel is drawn as computation and a copy as I/O. */
static enum share share_in(const struct timeline *timeline, def_id region)
{
    if (!last_row(timeline)->is_stream)
        return timeline->shares[region];
    return device_activity_of(timeline->definitions, region) == DEVICE_COPIES ? SHARE_IO : SHARE_COMPUTATION;
}

static void enter(void *data, int64_t time, def_id region)
{
    struct timeline *timeline = data;
    struct call call = {time, .region = region, .depth = timeline->stack.count, .share = share_in(timeline, region)};
    PUSH(&timeline->stack, call);
}

static void leave(void *data, int64_t time, uint64_t copied_bytes)
{
    (void)copied_bytes;
    struct timeline *timeline = data;
    struct calls *calls = &last_row(timeline)->calls;
    struct call call = timeline->stack.items[--timeline->stack.count];
    call.end = time;
    timeline->last_time = time > timeline->last_time ? time : timeline->last_time;
    timeline->weight -= calls_weight(calls);
    calls_add(calls, call);
    timeline->weight += calls_weight(calls);
    fit_rows(timeline);
}

static void keep_message(void *data, int64_t time, const struct message_end *end)
{
    struct timeline *timeline = data;
    last_row(timeline)->receives += !end->is_send;
    arrows_add(&timeline->messages, (uint32_t)timeline->rows.count - 1, last_row(timeline)->rank, time, end);
}

static void keep_launch(void *data, int64_t time, const struct launch_end *end)
{
    struct timeline *timeline = data;
    uint32_t rank = last_row(timeline)->rank;
    arrows_add(&timeline->launches, (uint32_t)timeline->rows.count - 1, rank, time,
               &(struct message_end){.id = end->id, .peer = rank, .is_send = end->is_call});
}

static json_t *json_row(const struct timeline *timeline, const struct row *row)
{
    const struct location_def *location = location_at(timeline->definitions, row->location);
    return json_pack("{sI sI so* sI sI}", "rank", (json_int_t)row->rank, "thread", (json_int_t)location->thread,
                     "stream", row->is_stream ? page_name(string_at(timeline->definitions, location->name)) : NULL,
                     "receives", (json_int_t)row->receives, "quantum",
                     (json_int_t)(row->calls.merged_count ? row->calls.quantum : 0));
}

static json_t *json_calls(const struct timeline *timeline)
{
    struct packed_calls packed = {.name_of = NEW(uint32_t, count_of(timeline->definitions, KIND_REGION))};
    json_t *rows = json_array(), *names = json_array();
    for (size_t i = 0; i < timeline->rows.count; i++) {
        json_array_append_new(rows, json_row(timeline, &timeline->rows.items[i]));
        calls_pack(&timeline->rows.items[i].calls, &packed);
    }
    for (size_t i = 0; i < packed.names.count; i++) {
        const char *name = short_name(region_label(timeline->definitions, packed.names.items[i].region));
        json_array_append_new(names, json_pack("[oi]", page_name(name), (int)packed.names.items[i].share));
    }
    FREE_ALL(packed.name_of, packed.names.items);
    return json_pack("{so so so so so}", "rows", rows, "names", pack_json(names), "shapes",
                     pack_numbers(&packed.shapes), "times", pack_numbers(&packed.times), "mixes",
                     pack_numbers(&packed.mixes));
}

/* Only deflating tells how much room the calls take. */
static json_t *json_calls_within(struct timeline *timeline, double room)
{
    for (;;) {
        json_t *calls = json_calls(timeline);
        double part_that_fits = room / (double)size_in_page(calls);
        if (part_that_fits >= 1 || timeline->most_weight <= LEAST_CALLS)
            return calls;
        json_decref(calls);
        double weight = smaller((double)timeline->weight, (double)timeline->most_weight);
        timeline->most_weight = (size_t)larger(LEAST_CALLS, 0.93 * part_that_fits * weight);
        fit_rows(timeline);
    }
}

static json_t *json_timeline(struct trace *trace, const struct profile *profile, size_t room)
{
    const struct selection *selection = profile->selection;
    uint32_t regions = count_of(&trace->definitions, KIND_REGION);
    struct timeline timeline = {&trace->definitions, .shares = NEW(enum share, regions),
                                .most_weight = room / BYTES_A_CALL, .messages.most_ends = room / ROOM_FOR_EACH_END,
                                .launches.most_ends = room / ROOM_FOR_EACH_END};
    for (def_id region = 0; region < regions; region++)
        timeline.shares[region] = drawn_share(class_of(&trace->definitions, region).activity);
    struct walk_result walked =
        walk_trace(trace, selection,
                   &(struct walker){&timeline, begin_row, enter, leave, keep_message, keep_launch, MOST_ROWS, true});
    double to =
        selection->to > 0 ? smaller((double)timeline.last_time, selection->to * 1e9) : (double)timeline.last_time;
    json_t *data = json_pack("{sI sI sI ss? so so so}", "from", (json_int_t)(selection->from * 1e9), "to",
                             (json_int_t)to, "allRows", (json_int_t)walked.selected, "damage", walked.damage,
                             "messages", arrows_pack(&timeline.messages), "launches", arrows_pack(&timeline.launches),
                             "analysis", new_analysis_data(profile));
    json_object_set_new(
        data, "calls",
        json_calls_within(&timeline, larger((double)room / 4, (double)room - (double)size_in_page(data))));
    for (size_t i = 0; i < timeline.rows.count; i++)
        calls_free(&timeline.rows.items[i].calls);
    FREE_ALL(timeline.rows.items, timeline.stack.items, timeline.shares);
    return data;
}

json_t *new_timeline_data(const struct profile *profile, size_t room)
{
    struct trace trace;
    struct problem problem;
    if (!profile->experiment.directory)
        return json_pack("{ss}", "missing",
                         "A profile alone has no timeline. Run with INSTR_ENABLE_TRACING=true, and name the experiment "
                         "directory.");
    if (!trace_open(&trace, profile->source, &problem))
        return json_pack("{so}", "missing", json_clean_text(problem.text));
    require_window(&trace, profile->selection);
    trace_add_streams(&trace);
    json_t *data = json_timeline(&trace, profile, room);
    trace_close(&trace);
    return data;
}
