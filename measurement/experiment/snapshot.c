#include "snapshot.h"

#include "layout.h"

#include <stdlib.h>
#include <string.h>

static uint32_t get_32(struct reader *in)
{
    return (uint32_t)get_below(in, (uint64_t)UINT32_MAX + 1);
}

static uint32_t get_reference(struct reader *in)
{
    return get_32(in) - 1;
}

/* The fields are read in separate statements, as C leaves the order within an initialiser open. */

static bool read_process(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_process *process = &snapshot->process;
    process->rank = (uint32_t)get_below(in, MOST_RANKS);
    process->ranks = (uint32_t)get_below(in, MOST_RANKS + 1);
    process->pid = get_32(in);
    process->ending = get_below(in, ENDING_COUNT);
    process->profiling = get_below(in, 2);
    process->tracing = get_below(in, 2);
    process->first_tick = get_number(in);
    process->last_tick = get_number(in);
    process->nanoseconds = get_below(in, INT64_MAX);
    process->first_time = get_below(in, INT64_MAX);
    process->last_time = get_below(in, INT64_MAX);
    process->host = get_text(in);
    process->cause = get_text(in);
    return process->first_tick <= process->last_tick && process->first_time <= process->last_time;
}

static bool read_location(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_location location = {.open.first = snapshot->open.count, .nodes.first = snapshot->nodes.count};
    location.paradigm = get_below(in, PARADIGM_COUNT);
    location.event_bytes = get_number(in);
    location.last_tick = get_number(in);
    location.is_idle = location.last_tick;
    location.is_waiting = get_below(in, 2);
    location.peer = (int32_t)get_32(in);
    location.tag = (int32_t)get_32(in);
    return ARRAY_PUSH(&snapshot->locations, location);
}

#define LAST(array) ((array).items[(array).count - 1])

static bool read_open(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_open open;
    open.node = get_32(in);
    open.start = get_number(in);
    open.visits = get_number(in);
    return snapshot->locations.count && ARRAY_PUSH(&snapshot->open, open) && ++LAST(snapshot->locations).open.count;
}

static bool read_node(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_node node = {
        .location = (uint32_t)snapshot->locations.count - 1, .caller = NO_ID, .values.first = snapshot->values.count};
    node.id = get_32(in);
    node.parent = get_reference(in);
    node.origin = get_reference(in);
    node.region = get_reference(in);
    node.flags = get_32(in);
    node.visits = get_number(in);
    node.ticks = get_number(in);
    node.shortest = get_number(in) - 1;
    node.longest = get_number(in);
    return snapshot->locations.count && ARRAY_PUSH(&snapshot->nodes, node) && ++LAST(snapshot->locations).nodes.count;
}

static bool read_value(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_value value;
    value.metric = get_32(in);
    value.value.count = get_number(in);
    return snapshot->nodes.count && ARRAY_PUSH(&snapshot->values, value) && ++LAST(snapshot->nodes).values.count;
}

static bool read_tally_row(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_tally_row row = {.tally = get_number(in)};
    for (size_t i = 0; i < TALLY_COLUMNS; i++)
        row.columns[i] = get_number(in);
    return ARRAY_PUSH(&snapshot->tally_rows, row);
}

static bool read_region(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_region region = {.is_unused = false};
    region.form = get_below(in, FORM_COUNT);
    region.paradigm = get_below(in, PARADIGM_COUNT);
    region.role = get_below(in, ROLE_COUNT);
    region.flags = get_32(in);
    region.line = get_32(in);
    region.module = get_reference(in);
    region.address = get_number(in);
    region.base = (uint32_t)get_below(in, snapshot->regions.count + 1) - 1;
    region.value_type = get_below(in, PARAMETER_TYPE_COUNT);
    region.is_dropped = get_below(in, 2);
    region.name = get_text(in);
    region.file = get_text(in);
    region.value = get_text(in);
    return (region.form == FORM_VARIANT) == (region.base != NO_ID) && ARRAY_PUSH(&snapshot->regions, region);
}

static bool read_module(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_module module;
    module.path = get_text(in);
    module.build_id = get_bytes(in, &module.build_id_size);
    return ARRAY_PUSH(&snapshot->modules, module);
}

static bool read_metric(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_metric metric;
    metric.type = get_below(in, VALUE_TYPE_COUNT);
    metric.name = get_text(in);
    metric.unit = get_text(in);
    metric.description = get_text(in);
    return ARRAY_PUSH(&snapshot->metrics, metric);
}

static bool read_tally(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_tally tally = {.name = get_text(in)};
    for (size_t i = 0; i < TALLY_COLUMNS; i++) {
        tally.columns[i].type = get_below(in, i < TALLY_KEYS ? COLUMN_CODE + 1 : COLUMN_SECONDS + 1);
        tally.columns[i].name = get_text(in);
    }
    return ARRAY_PUSH(&snapshot->tallies, tally);
}

static bool get_handle(const struct snapshot *snapshot, struct reader *in, enum handle_type type, uint32_t *handle)
{
    *handle = (uint32_t)get_below(in, snapshot->handles.count + 1) - 1;
    return *handle == NO_ID || snapshot->handles.items[*handle].type == type;
}

static bool read_handle(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_handle handle;
    handle.type = get_below(in, HANDLE_TYPE_COUNT);
    handle.paradigm = get_below(in, PARADIGM_COUNT);
    handle.key = get_number(in);
    if (!get_handle(snapshot, in, HANDLE_COMMUNICATOR, &handle.parent) ||
        !get_handle(snapshot, in, HANDLE_GROUP, &handle.group) ||
        !get_handle(snapshot, in, HANDLE_GROUP, &handle.remote_group))
        return false;
    handle.name = get_text(in);
    handle.members = get_bytes(in, &handle.members_size);
    return (handle.type != HANDLE_COMMUNICATOR || handle.group != NO_ID) && ARRAY_PUSH(&snapshot->handles, handle);
}

static bool read_note(struct snapshot *snapshot, struct reader *in)
{
    return ARRAY_PUSH(&snapshot->notes, get_text(in));
}

static bool read_argument(struct snapshot *snapshot, struct reader *in)
{
    return ARRAY_PUSH(&snapshot->arguments, get_text(in));
}

static bool read_detail(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_detail detail;
    detail.type = get_below(in, DETAIL_TYPE_COUNT);
    detail.number = get_number(in);
    detail.name = get_text(in);
    detail.bytes = get_bytes(in, &detail.size);
    return ARRAY_PUSH(&snapshot->details, detail);
}

static bool read_sampler(struct snapshot *snapshot, struct reader *in)
{
    snapshot->process.sampling_period = get_below(in, INT64_MAX);
    snapshot->process.unwinding = get_below(in, 2);
    snapshot->process.is_preloaded = get_below(in, 2);
    snapshot->sampling_event = get_text(in);
    return true;
}

static bool read_frame(struct snapshot *snapshot, struct reader *in)
{
    struct snapshot_frame frame = {.region = NO_ID};
    frame.node = get_reference(in);
    frame.caller = (uint32_t)get_below(in, snapshot->frames.count + 1) - 1;
    frame.module = get_reference(in);
    frame.address = get_number(in);
    frame.is_shown = get_below(in, 2);
    frame.hits = get_number(in);
    frame.nanoseconds = get_number(in);
    return ARRAY_PUSH(&snapshot->frames, frame);
}

static bool read_caller(struct snapshot *snapshot, struct reader *in)
{
    if (snapshot->nodes.count)
        LAST(snapshot->nodes).caller = get_32(in);
    return snapshot->nodes.count;
}

static bool read_frame_account(struct snapshot *snapshot, struct reader *in)
{
    if (!snapshot->frames.count)
        return false;
    struct snapshot_frame *frame = &LAST(snapshot->frames);
    frame->in_kernel = get_number(in);
    frame->blocked = get_number(in);
    frame->preempted = get_number(in);
    frame->faults = get_number(in);
    return true;
}

static bool read_frame_idle(struct snapshot *snapshot, struct reader *in)
{
    if (snapshot->frames.count)
        LAST(snapshot->frames).device_idle = get_number(in);
    return snapshot->frames.count;
}

static bool read_call_site(struct snapshot *snapshot, struct reader *in)
{
    (void)in;
    if (snapshot->frames.count)
        LAST(snapshot->frames).is_call_site = true;
    return snapshot->frames.count;
}

static bool read_frame_region(struct snapshot *snapshot, struct reader *in)
{
    if (snapshot->frames.count)
        LAST(snapshot->frames).region = get_32(in);
    return snapshot->frames.count;
}

static bool read_thread_account(struct snapshot *snapshot, struct reader *in)
{
    if (!snapshot->locations.count)
        return false;
    LAST(snapshot->locations).user = get_number(in);
    LAST(snapshot->locations).system = get_number(in);
    return true;
}

static bool read_location_type(struct snapshot *snapshot, struct reader *in)
{
    if (snapshot->locations.count < 2)
        return false;
    LAST(snapshot->locations).type = get_below(in, LOCATION_TYPE_COUNT);
    LAST(snapshot->locations).name = get_text(in);
    return true;
}

static bool read_worker(struct snapshot *snapshot, struct reader *in)
{
    snapshot->worker.serial = get_number(in);
    snapshot->worker.is_fork_server = get_below(in, 2);
    snapshot->worker.start = get_number(in);
    return snapshot->worker.serial;
}

static bool read_unused_regions(struct snapshot *snapshot, struct reader *in)
{
    enum { MOST_REGIONS = 1 << 22 };
    const struct snapshot_region unused = {
        .module = NO_ID, .base = NO_ID, .is_unused = true, .name = "", .file = "", .value = ""};
    size_t end = snapshot->regions.count + get_below(in, MOST_REGIONS);
    if (!snapshot->worker.serial || end > MOST_REGIONS || !ARRAY_RESERVE(&snapshot->regions, end))
        return false;
    while (snapshot->regions.count < end)
        snapshot->regions.items[snapshot->regions.count++] = unused;
    return true;
}

static bool read_events_start(struct snapshot *snapshot, struct reader *in)
{
    if (snapshot->locations.count)
        LAST(snapshot->locations).event_start = get_below(in, INT64_MAX);
    return snapshot->locations.count;
}

static bool read_history(struct snapshot *snapshot, struct reader *in)
{
    return !snapshot->history && (snapshot->history = malloc(sizeof *snapshot->history)) &&
           history_get(in, snapshot->history);
}

static bool (*const readers[RECORD_COUNT])(struct snapshot *, struct reader *) = {
    [RECORD_PROCESS] = read_process,
    [RECORD_LOCATION] = read_location,
    [RECORD_LOCATION_TYPE] = read_location_type,
    [RECORD_OPEN] = read_open,
    [RECORD_NODE] = read_node,
    [RECORD_VALUE] = read_value,
    [RECORD_TALLY_ROW] = read_tally_row,
    [RECORD_REGION] = read_region,
    [RECORD_MODULE] = read_module,
    [RECORD_METRIC] = read_metric,
    [RECORD_TALLY] = read_tally,
    [RECORD_HANDLE] = read_handle,
    [RECORD_NOTE] = read_note,
    [RECORD_ARGUMENT] = read_argument,
    [RECORD_DETAIL] = read_detail,
    [RECORD_SAMPLER] = read_sampler,
    [RECORD_FRAME] = read_frame,
    [RECORD_CALLER] = read_caller,
    [RECORD_FRAME_ACCOUNT] = read_frame_account,
    [RECORD_THREAD_ACCOUNT] = read_thread_account,
    [RECORD_FRAME_IDLE] = read_frame_idle,
    [RECORD_CALL_SITE] = read_call_site,
    [RECORD_FRAME_REGION] = read_frame_region,
    [RECORD_WORKER] = read_worker,
    [RECORD_UNUSED_REGIONS] = read_unused_regions,
    [RECORD_EVENTS_START] = read_events_start,
    [RECORD_HISTORY] = read_history,
};

static bool references_hold(const struct snapshot *snapshot)
{
    bool hold = snapshot->arguments.count && snapshot->locations.count;
    for (size_t i = 0; i < snapshot->values.count; i++)
        hold &= snapshot->values.items[i].metric < snapshot->metrics.count;
    for (size_t i = 0; i < snapshot->regions.count; i++)
        hold &= (uint32_t)(snapshot->regions.items[i].module + 1) <= snapshot->modules.count;
    for (size_t i = 0; i < snapshot->frames.count; i++)
        hold &= (uint32_t)(snapshot->frames.items[i].module + 1) <= snapshot->modules.count &&
                (uint32_t)(snapshot->frames.items[i].region + 1) <= snapshot->regions.count;
    for (size_t i = 0; i < snapshot->nodes.count; i++)
        hold &= (uint32_t)(snapshot->nodes.items[i].caller + 1) <= snapshot->frames.count;
    for (size_t i = 0; hold && i < snapshot->tally_rows.count; i++) {
        const struct snapshot_tally_row *row = &snapshot->tally_rows.items[i];
        hold = row->tally < snapshot->tallies.count;
        for (size_t key = 0; hold && key < TALLY_KEYS; key++)
            hold = snapshot->tallies.items[row->tally].columns[key].type < COLUMN_REGION ||
                   row->columns[key] <= snapshot->regions.count;
    }
    return hold;
}

/* Turns the id of a node older than `limit` into its place. */
static bool place_of(const uint32_t *places, uint32_t limit, uint32_t *node)
{
    return *node == NO_ID || (*node < limit && (*node = places[*node]) != NO_ID);
}

static bool link_node(struct snapshot *snapshot, const uint32_t *places, struct snapshot_node *node)
{
    if (!place_of(places, node->id, &node->parent) || !place_of(places, node->id, &node->origin))
        return false;
    if (node->parent != NO_ID && snapshot->nodes.items[node->parent].location != node->location)
        return false;
    return node->origin != NO_ID ? node->flags & NODE_ARTIFICIAL_ROOT : node->region < snapshot->regions.count;
}

static void count_open_visit(struct snapshot_node *node, const struct snapshot_open *open, uint64_t last_tick)
{
    /* If the visits have changed, it ended while the snapshot was taken and is counted already. */
    if (node->flags & NODE_ARTIFICIAL_ROOT || node->visits != open->visits)
        return;
    uint64_t ticks = last_tick > open->start ? last_tick - open->start : 0;
    node->visits++;
    node->ticks += ticks;
    node->shortest = ticks < node->shortest ? ticks : node->shortest;
    node->longest = ticks > node->longest ? ticks : node->longest;
}

static bool link_location(struct snapshot *snapshot, const uint32_t *places, uint32_t limit,
                          struct snapshot_location *location)
{
    if (!location->is_idle || location->last_tick > snapshot->process.last_tick)
        location->last_tick = snapshot->process.last_tick;
    for (size_t i = 0; i < location->open.count; i++) {
        struct snapshot_open *open = &snapshot->open.items[location->open.first + i];
        if (open->node == NO_ID || !place_of(places, limit, &open->node))
            return false;
        count_open_visit(&snapshot->nodes.items[open->node], open, location->last_tick);
    }
    return true;
}

static bool link_nodes(struct snapshot *snapshot)
{
    /* Ids have gaps only for nodes that were being made, at most a few for each thread. */
    uint32_t limit = (uint32_t)(snapshot->nodes.count + 65536);
    uint32_t *places = malloc(limit * sizeof *places), used = 0;
    bool linked = places && ARRAY_RESERVE(&snapshot->nodes_by_age, snapshot->nodes.count);
    for (size_t i = 0; linked && i < snapshot->nodes.count; i++) {
        uint32_t id = snapshot->nodes.items[i].id;
        for (; used <= id && used < limit; used++)
            places[used] = NO_ID;
        linked = id < limit && places[id] == NO_ID;
        if (linked)
            places[id] = (uint32_t)i;
    }
    for (uint32_t id = 0; linked && id < used; id++)
        if (places[id] != NO_ID)
            linked = link_node(snapshot, places, &snapshot->nodes.items[places[id]]) &&
                     ARRAY_PUSH(&snapshot->nodes_by_age, places[id]);
    for (size_t i = 0; linked && i < snapshot->locations.count; i++)
        linked = link_location(snapshot, places, used, &snapshot->locations.items[i]);
    /* Its node may be one of those that were being made. */
    for (size_t i = 0; linked && i < snapshot->frames.count; i++)
        if (!place_of(places, used, &snapshot->frames.items[i].node))
            snapshot->frames.items[i].node = NO_ID;
    if (linked && snapshot->history)
        history_renumber(snapshot->history, places, used);
    free(places);
    return linked;
}

bool snapshot_read(struct snapshot *snapshot, const void *bytes, size_t size, struct problem *problem)
{
    *snapshot = (struct snapshot){0};
    size_t magic_size = strlen(SNAPSHOT_MAGIC);
    if (size < magic_size || memcmp(bytes, SNAPSHOT_MAGIC, magic_size) != 0)
        return fail(problem, "not a snapshot");
    struct reader in = reader_of((const char *)bytes + magic_size, size - magic_size);
    uint64_t version = get_number(&in);
    if (version > SNAPSHOT_FORMAT_VERSION)
        return fail(problem, "a snapshot of format version %llu, but this instr reads up to %d: use a newer one",
                    (unsigned long long)version, SNAPSHOT_FORMAT_VERSION);
    for (enum record record = RECORD_COUNT; record != RECORD_PROCESS;) {
        record = get_below(&in, RECORD_COUNT);
        if (!readers[record](snapshot, &in) || in.failed)
            return fail(problem, "the snapshot is damaged or cut short");
    }
    snapshot->size = (size_t)(in.next - (const unsigned char *)bytes);
    return (references_hold(snapshot) && link_nodes(snapshot)) || fail(problem, "the snapshot is damaged");
}

void snapshot_free(struct snapshot *snapshot)
{
    void *arrays[] = {snapshot->locations.items,
                      snapshot->open.items,
                      snapshot->nodes.items,
                      snapshot->values.items,
                      snapshot->regions.items,
                      snapshot->nodes_by_age.items,
                      snapshot->modules.items,
                      snapshot->metrics.items,
                      snapshot->tallies.items,
                      snapshot->handles.items,
                      snapshot->tally_rows.items,
                      snapshot->notes.items,
                      snapshot->arguments.items,
                      snapshot->details.items,
                      snapshot->frames.items,
                      snapshot->workers.items,
                      snapshot->history,
                      snapshot->worker_events.pieces.items,
                      snapshot->worker_events.translations.items};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        free(arrays[i]);
    definitions_free(&snapshot->texts);
    *snapshot = (struct snapshot){0};
}

double snapshot_seconds(const struct snapshot_process *process, uint64_t ticks)
{
    uint64_t span = process->last_tick - process->first_tick;
    return span ? (double)ticks * ((double)process->nanoseconds / (double)span / 1e9) : 0;
}
