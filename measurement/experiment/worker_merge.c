#include "worker_merge.h"

#include "hash.h"
#include "values.h"
#include "worker_history.h"
#include "worker_totals.h"

#include <stdio.h>
#include <stdlib.h>

enum key_kind {
    KEY_LOCATION,
    KEY_MODULE,
    KEY_REGION,
    KEY_METRIC,
    KEY_HANDLE,
    KEY_NODE,
    KEY_FRAME,
    KEY_VALUE,
    KEY_ROW,
    KEY_NOTE
};

/* Where the numbers of one worker's snapshot went in the rank's. */
struct adding {
    struct worker_merge *merge;
    struct snapshot *rank;
    const struct snapshot *worker;
    uint32_t slot;
    uint32_t *locations, *modules, *nodes, *ids[TRANSLATED_KINDS];
    uint64_t *stacks; /* by frame: a hash of it and its callers */
};

static bool check(struct worker_merge *merge, bool succeeded)
{
    merge->failed |= !succeeded;
    return succeeded;
}

/* The place that a key has, or NO_ID if it is new: it then gets `next`, and the caller adds the entry. */
static uint32_t look_up(struct worker_merge *merge, size_t next, const uint64_t *key, size_t size)
{
    def_id id = define_bytes(&merge->keys, key, size);
    if (id < merge->places.count)
        return merge->places.items[id];
    check(merge, id != NO_ID && ARRAY_PUSH(&merge->places, (uint32_t)next));
    return NO_ID;
}

/* The place in `array` of the entry with the key that follows; `entry` is added if there is none. NO_ID without memory.
 */
#define PLACE_OF(merge, array, entry, ...)                                                    \
    ({                                                                                        \
        const uint64_t key_[] = {__VA_ARGS__};                                                \
        uint32_t place_ = look_up(merge, (array).count, key_, sizeof key_);                   \
        if (place_ == NO_ID && !(merge)->failed && check(merge, ARRAY_PUSH(&(array), entry))) \
            place_ = (uint32_t)(array).count - 1;                                             \
        (merge)->failed ? NO_ID : place_;                                                     \
    })

/* A copy that lasts as long as the rank's snapshot. Equal bytes give the same one, so its address is a key. */
static const char *kept_bytes(struct adding *adding, const char *bytes, size_t size)
{
    def_id id = define_bytes(&adding->rank->texts, bytes, size);
    check(adding->merge, id != NO_ID);
    return string_at(&adding->rank->texts, id);
}

static const char *kept_text(struct adding *adding, const char *text)
{
    return kept_bytes(adding, text, strlen(text));
}

static uint32_t translated(const uint32_t *places, uint32_t id)
{
    return id == NO_ID ? NO_ID : places[id];
}

/* ---- Locations ---- */

static const char *location_name(struct adding *adding, uint32_t number)
{
    const struct snapshot_location *own = &adding->worker->locations.items[number];
    char name[256];
    if (!number && adding->worker->worker.is_fork_server)
        return "Fork server";
    if (!number) {
        snprintf(name, sizeof name, "Worker %u", adding->merge->worker_count++);
        return kept_text(adding, name);
    }
    const char *process = adding->rank->locations.items[adding->locations[0]].name;
    if (own->type != LOCATION_THREAD)
        snprintf(name, sizeof name, "%s, %s", process, own->name);
    else
        snprintf(name, sizeof name, "%s, %s thread %u", process, own->paradigm == PARADIGM_OPENMP ? "OMP" : "Pthread",
                 number);
    return kept_text(adding, name);
}

static void add_location(struct adding *adding, uint32_t number)
{
    const struct snapshot_location *own = &adding->worker->locations.items[number];
    struct snapshot_location draft = {.type = own->type == LOCATION_THREAD ? LOCATION_WORKER : own->type,
                                      .paradigm = own->paradigm};
    uint32_t place = adding->locations[number] =
        PLACE_OF(adding->merge, adding->rank->locations, draft, KEY_LOCATION, adding->slot, number, draft.type,
                 adding->worker->worker.is_fork_server);
    if (place == NO_ID)
        return;
    struct snapshot_location *location = &adding->rank->locations.items[place];
    if (!location->name)
        location->name = location_name(adding, number);
    location->last_tick = own->last_tick;
    location->user += own->user;
    location->system += own->system;
    const struct snapshot_detail *cpus = cpus_of_location(adding->worker, number);
    if (cpus) {
        location->cpus = *cpus;
        location->cpus.name = "";
        location->cpus.bytes = kept_bytes(adding, cpus->bytes, cpus->size);
    }
}

/* ---- Definitions ---- */

static uint32_t add_module(struct adding *adding, struct snapshot_module module)
{
    module.path = kept_text(adding, module.path);
    module.build_id = kept_bytes(adding, module.build_id, module.build_id_size);
    return PLACE_OF(adding->merge, adding->rank->modules, module, KEY_MODULE, (uintptr_t)module.path,
                    (uintptr_t)module.build_id);
}

static uint32_t add_region(struct adding *adding, struct snapshot_region region)
{
    region.module = translated(adding->modules, region.module);
    region.base = translated(adding->ids[TRANSLATED_REGION], region.base);
    if (region.form == FORM_VARIANT && region.base == NO_ID)
        return NO_ID;
    region.name = kept_text(adding, region.name);
    region.file = kept_text(adding, region.file);
    region.value = kept_text(adding, region.value);
    return PLACE_OF(adding->merge, adding->rank->regions, region, KEY_REGION, region.form, region.paradigm, region.role,
                    region.flags, region.line, region.module, region.base, region.address, region.value_type,
                    (uintptr_t)region.name, (uintptr_t)region.file, (uintptr_t)region.value);
}

static uint32_t add_metric(struct adding *adding, struct snapshot_metric metric)
{
    metric.name = kept_text(adding, metric.name);
    metric.unit = kept_text(adding, metric.unit);
    metric.description = kept_text(adding, metric.description);
    return PLACE_OF(adding->merge, adding->rank->metrics, metric, KEY_METRIC, metric.type, (uintptr_t)metric.name);
}

/* A group of POSIX threads stands for all that the rank has, whatever its members. */
static bool renumber_members(struct adding *adding, struct snapshot_handle *group)
{
    size_t count = group->paradigm == PARADIGM_PTHREAD ? 0 : group->members_size / sizeof(uint32_t);
    uint32_t *members = malloc(group->members_size + 1);
    bool are_known = check(adding->merge, members);
    if (members)
        memcpy(members, group->members, group->members_size);
    for (size_t i = 0; are_known && i < count; i++)
        if ((are_known = members[i] < adding->worker->locations.count))
            members[i] = adding->locations[members[i]];
    if (are_known)
        group->members = kept_bytes(adding, (const char *)members, group->members_size);
    free(members);
    return are_known;
}

/* A worker is no rank, so what it has inherited of MPI's is left out. */
static uint32_t add_handle(struct adding *adding, struct snapshot_handle handle)
{
    if (handle.type == HANDLE_GROUP ? handle.paradigm == PARADIGM_MPI || !renumber_members(adding, &handle)
                                    : handle.members_size)
        return NO_ID;
    uint32_t *const references[] = {&handle.parent, &handle.group, &handle.remote_group};
    for (size_t i = 0; i < LENGTH(references); i++)
        if (*references[i] != NO_ID && (*references[i] = adding->ids[TRANSLATED_HANDLE][*references[i]]) == NO_ID)
            return NO_ID;
    handle.members = handle.type == HANDLE_GROUP ? handle.members : "";
    handle.name = kept_text(adding, handle.name);
    return PLACE_OF(adding->merge, adding->rank->handles, handle, KEY_HANDLE, handle.type, handle.paradigm, handle.key,
                    handle.parent, handle.group, handle.remote_group, (uintptr_t)handle.members);
}

static void add_note(struct adding *adding, const char *text)
{
    text = kept_text(adding, text);
    (void)PLACE_OF(adding->merge, adding->rank->notes, text, KEY_NOTE, (uintptr_t)text);
}

static void add_definitions(struct adding *adding)
{
    const struct snapshot *worker = adding->worker;
    for (uint32_t i = 0; i < worker->locations.count && !adding->merge->failed; i++)
        add_location(adding, i);
    for (size_t i = 0; i < worker->modules.count; i++)
        adding->modules[i] = add_module(adding, worker->modules.items[i]);
    for (size_t i = 0; i < worker->regions.count; i++)
        adding->ids[TRANSLATED_REGION][i] =
            worker->regions.items[i].is_unused ? NO_ID : add_region(adding, worker->regions.items[i]);
    for (size_t i = 0; i < worker->metrics.count; i++)
        adding->ids[TRANSLATED_METRIC][i] = add_metric(adding, worker->metrics.items[i]);
    for (size_t i = 0; i < worker->handles.count; i++)
        adding->ids[TRANSLATED_HANDLE][i] = add_handle(adding, worker->handles.items[i]);
    for (size_t i = 0; i < worker->notes.count; i++)
        add_note(adding, worker->notes.items[i]);
    if (worker->process.ending == ENDING_EARLY) {
        char note[128];
        snprintf(note, sizeof note, "a worker process was ended by %s", worker->process.cause);
        add_note(adding, note);
    }
}

/* ---- Measurements ---- */

static void add_value(struct adding *adding, uint32_t node, struct snapshot_value own)
{
    struct worker_merge *merge = adding->merge;
    own.metric = adding->ids[TRANSLATED_METRIC][own.metric];
    size_t known = merge->values.count;
    uint32_t place = PLACE_OF(merge, merge->values, ((struct merged_value){node, own}), KEY_VALUE, node, own.metric);
    if (place >= known)
        return;
    union value *sum = &merge->values.items[place].value.value;
    *sum = value_combine(adding->rank->metrics.items[own.metric].type, *sum, own.value);
}

/* Gives NO_ID also if it names what the snapshot lacks. */
static uint32_t add_node(struct adding *adding, const struct snapshot_node *own)
{
    struct snapshot *rank = adding->rank;
    struct snapshot_node draft = {.location = adding->locations[own->location],
                                  .parent = translated(adding->nodes, own->parent),
                                  .origin = translated(adding->nodes, own->origin),
                                  .region = own->origin != NO_ID ? NO_ID : adding->ids[TRANSLATED_REGION][own->region],
                                  .flags = own->flags & ~NODE_INHERITED,
                                  .caller = NO_ID,
                                  .shortest = UINT64_MAX};
    if ((own->parent != NO_ID && draft.parent == NO_ID) || (draft.origin == NO_ID && draft.region == NO_ID))
        return NO_ID;
    uint32_t place = PLACE_OF(adding->merge, rank->nodes, draft, KEY_NODE, draft.location, draft.parent, draft.origin,
                              draft.region, draft.flags, own->caller == NO_ID ? 0 : adding->stacks[own->caller]);
    if (place == NO_ID)
        return NO_ID;
    struct snapshot_node *node = &rank->nodes.items[place];
    uint64_t visits = own->visits - (own->visits && own->flags & NODE_INHERITED);
    node->visits += visits;
    node->ticks += own->ticks;
    node->shortest = visits && own->shortest < node->shortest ? own->shortest : node->shortest;
    node->longest = visits && own->longest > node->longest ? own->longest : node->longest;
    for (size_t i = 0; i < own->values.count; i++)
        add_value(adding, place, adding->worker->values.items[own->values.first + i]);
    return place;
}

static uint32_t add_frame(struct adding *adding, const struct snapshot_frame *own)
{
    struct snapshot_frame draft = {.node = translated(adding->nodes, own->node),
                                   .caller = translated(adding->ids[TRANSLATED_FRAME], own->caller),
                                   .module = translated(adding->modules, own->module),
                                   .region = translated(adding->ids[TRANSLATED_REGION], own->region),
                                   .is_shown = own->is_shown,
                                   .is_call_site = own->is_call_site,
                                   .address = own->address};
    uint32_t place = PLACE_OF(adding->merge, adding->rank->frames, draft, KEY_FRAME, draft.node, draft.caller,
                              draft.module, draft.region, draft.is_shown, draft.is_call_site, draft.address);
    if (place == NO_ID)
        return NO_ID;
    struct snapshot_frame *frame = &adding->rank->frames.items[place];
    frame->hits += own->hits;
    frame->nanoseconds += own->nanoseconds;
    frame->in_kernel += own->in_kernel;
    frame->blocked += own->blocked;
    frame->preempted += own->preempted;
    frame->faults += own->faults;
    return place;
}

/* Nodes and frames refer to each other, so a node's key has the hash of its callers in place of their frame. */
static void add_call_tree(struct adding *adding)
{
    const struct snapshot *worker = adding->worker;
    for (size_t i = 0; i < worker->frames.count; i++) {
        const struct snapshot_frame *frame = &worker->frames.items[i];
        uint64_t above = frame->caller == NO_ID ? 1 : adding->stacks[frame->caller];
        above = hash_number(above, translated(adding->ids[TRANSLATED_REGION], frame->region));
        adding->stacks[i] = hash_number(hash_number(above, translated(adding->modules, frame->module)), frame->address);
    }
    for (size_t age = 0; age < worker->nodes_by_age.count; age++) {
        uint32_t index = worker->nodes_by_age.items[age];
        adding->nodes[index] = add_node(adding, &worker->nodes.items[index]);
    }
    for (size_t i = 0; i < worker->frames.count; i++)
        adding->ids[TRANSLATED_FRAME][i] = add_frame(adding, &worker->frames.items[i]);
    for (size_t i = 0; i < worker->nodes.count; i++)
        if (adding->nodes[i] != NO_ID)
            adding->rank->nodes.items[adding->nodes[i]].caller =
                translated(adding->ids[TRANSLATED_FRAME], worker->nodes.items[i].caller);
}

static size_t add_tally(struct adding *adding, struct snapshot_tally tally)
{
    struct snapshot *rank = adding->rank;
    for (size_t i = 0; i < rank->tallies.count; i++)
        if (strcmp(rank->tallies.items[i].name, tally.name) == 0)
            return i;
    tally.name = kept_text(adding, tally.name);
    for (size_t i = 0; i < TALLY_COLUMNS; i++)
        tally.columns[i].name = kept_text(adding, tally.columns[i].name);
    return check(adding->merge, ARRAY_PUSH(&rank->tallies, tally)) ? rank->tallies.count - 1 : NO_ID;
}

static void add_tally_row(struct adding *adding, const struct snapshot_tally_row *own)
{
    const struct snapshot_tally *tally = &adding->worker->tallies.items[own->tally];
    struct snapshot_tally_row draft = {.tally = add_tally(adding, *tally)};
    for (size_t key = 0; key < TALLY_KEYS && draft.tally != NO_ID; key++) {
        if (adding->rank->tallies.items[draft.tally].columns[key].type != tally->columns[key].type)
            return;
        draft.columns[key] =
            tally->columns[key].type < COLUMN_REGION
                ? own->columns[key]
                : (uint32_t)(translated(adding->ids[TRANSLATED_REGION], (uint32_t)own->columns[key] - 1) + 1);
    }
    uint32_t place = PLACE_OF(adding->merge, adding->rank->tally_rows, draft, KEY_ROW, draft.tally, draft.columns[0],
                              draft.columns[1]);
    for (size_t column = TALLY_KEYS; place != NO_ID && column < TALLY_COLUMNS; column++)
        adding->rank->tally_rows.items[place].columns[column] += own->columns[column];
}

/* ---- The trace ---- */

static void add_pieces(struct adding *adding, const size_t counts[TRANSLATED_KINDS])
{
    struct worker_events *events = &adding->rank->worker_events;
    struct event_piece piece = {.slot = adding->slot, .serial = adding->worker->worker.serial};
    for (enum translated kind = 0; kind < TRANSLATED_KINDS; kind++) {
        piece.translations[kind].first = events->translations.count;
        for (uint32_t id = 0; id < counts[kind]; id++)
            if (adding->ids[kind][id] != NO_ID)
                check(adding->merge,
                      ARRAY_PUSH(&events->translations, (struct translation){id, adding->ids[kind][id]}));
        piece.translations[kind].count = events->translations.count - piece.translations[kind].first;
    }
    for (piece.thread = 0; piece.thread < adding->worker->locations.count; piece.thread++) {
        const struct snapshot_location *own = &adding->worker->locations.items[piece.thread];
        piece.location = adding->locations[piece.thread];
        piece.start = own->event_start;
        piece.end = own->event_bytes;
        piece.last_tick = own->last_tick;
        check(adding->merge, piece.start >= piece.end || ARRAY_PUSH(&events->pieces, piece));
    }
}

/* ---- The whole ---- */

void worker_merge_add(struct worker_merge *merge, const struct snapshot *worker, uint32_t slot)
{
    const size_t counts[TRANSLATED_KINDS] = {[TRANSLATED_REGION] = worker->regions.count,
                                             [TRANSLATED_METRIC] = worker->metrics.count,
                                             [TRANSLATED_HANDLE] = worker->handles.count,
                                             [TRANSLATED_FRAME] = worker->frames.count};
    size_t count = worker->locations.count + worker->modules.count + worker->nodes.count;
    for (enum translated kind = 0; kind < TRANSLATED_KINDS; kind++)
        count += counts[kind];
    struct adding adding = {merge,
                            merge->rank,
                            worker,
                            slot,
                            .locations = calloc(count, sizeof(uint32_t)),
                            .stacks = calloc(worker->frames.count + 1, sizeof(uint64_t))};
    if (check(merge, adding.locations && adding.stacks) && !merge->failed) {
        adding.modules = adding.locations + worker->locations.count;
        adding.nodes = adding.modules + worker->modules.count;
        for (enum translated kind = 0; kind < TRANSLATED_KINDS; kind++)
            adding.ids[kind] = kind ? adding.ids[kind - 1] + counts[kind - 1] : adding.nodes + worker->nodes.count;
        add_definitions(&adding);
    }
    if (!merge->failed) {
        add_call_tree(&adding);
        add_worker_history(merge->rank, worker, adding.nodes, adding.ids[TRANSLATED_FRAME]);
        for (size_t i = 0; i < worker->tally_rows.count; i++)
            add_tally_row(&adding, &worker->tally_rows.items[i]);
        if (worker->process.tracing)
            add_pieces(&adding, counts);
        check(merge,
              add_worker_totals(merge->rank, worker, adding.locations[0], kept_text(&adding, worker->process.cause)));
    }
    if (!worker->worker.is_fork_server)
        check(merge,
              ARRAY_PUSH(&merge->starts, worker->worker.start) && ARRAY_PUSH(&merge->ends, worker->process.last_tick));
    free(adding.locations);
    free(adding.stacks);
}

static int by_node(const void *left, const void *right)
{
    return COMPARE(((const struct merged_value *)left)->node, ((const struct merged_value *)right)->node);
}

static void place_values(struct worker_merge *merge)
{
    struct snapshot *rank = merge->rank;
    if (merge->values.count)
        qsort(merge->values.items, merge->values.count, sizeof *merge->values.items, by_node);
    for (size_t i = 0; i < merge->values.count; i++) {
        struct span *values = &rank->nodes.items[merge->values.items[i].node].values;
        values->first = values->count++ ? values->first : rank->values.count;
        check(merge, ARRAY_PUSH(&rank->values, merge->values.items[i].value));
    }
}

/* The new nodes have come in the order of their age, but each location's must lie in a row. */
static void sort_nodes(struct worker_merge *merge)
{
    struct snapshot *rank = merge->rank;
    size_t first = rank->nodes_by_age.count, count = rank->nodes.count;
    uint32_t *places = malloc((count + 1) * sizeof *places);
    struct snapshot_node *sorted = malloc((count + 1) * sizeof *sorted);
    if (check(merge, places && sorted && ARRAY_RESERVE(&rank->nodes_by_age, count))) {
        for (size_t i = first; i < count; i++)
            rank->locations.items[rank->nodes.items[i].location].nodes.count++;
        for (size_t i = 0, next = 0; i < rank->locations.count; i++) {
            struct span *nodes = &rank->locations.items[i].nodes;
            next += nodes->count;
            *nodes = (struct span){next - nodes->count, 0};
        }
        for (size_t i = 0; i < count; i++) {
            struct span *nodes = &rank->locations.items[rank->nodes.items[i].location].nodes;
            places[i] = (uint32_t)(nodes->first + nodes->count++);
        }
        for (size_t i = 0; i < count; i++) {
            struct snapshot_node *node = &sorted[places[i]];
            *node = rank->nodes.items[i];
            node->parent = translated(places, node->parent);
            node->origin = translated(places, node->origin);
        }
        for (size_t i = first; i < count; i++)
            rank->nodes_by_age.items[rank->nodes_by_age.count++] = places[i];
        for (size_t i = 0; i < rank->frames.count; i++)
            rank->frames.items[i].node = translated(places, rank->frames.items[i].node);
        if (rank->history)
            history_renumber(rank->history, places, count);
        memcpy(rank->nodes.items, sorted, count * sizeof *sorted);
    }
    free(places);
    free(sorted);
}

static int by_location_and_age(const void *left, const void *right)
{
    const struct event_piece *first = left, *second = right;
    return first->location != second->location ? COMPARE(first->location, second->location)
                                               : COMPARE(first->serial, second->serial);
}

bool worker_merge_end(struct worker_merge *merge)
{
    struct worker_events *events = &merge->rank->worker_events;
    if (!merge->failed && merge->rank->nodes.count > merge->rank->nodes_by_age.count) {
        place_values(merge);
        sort_nodes(merge);
        count_overlap(merge->rank, merge->starts.items, merge->ends.items, merge->ends.count);
    }
    if (events->pieces.count)
        qsort(events->pieces.items, events->pieces.count, sizeof *events->pieces.items, by_location_and_age);
    definitions_free(&merge->keys);
    void *arrays[] = {merge->places.items, merge->values.items, merge->starts.items, merge->ends.items};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        free(arrays[i]);
    return !merge->failed;
}
