#include "history_write.h"

#include "collectives.h"

#include <stdlib.h>

struct placing {
    struct local_experiment *local;
    struct local_process *process;
    const struct snapshot *snapshot;
    const def_id *paths;
    struct definitions known; /* the places as byte strings */
};

/* NO_ID if the snapshot lacks the node. Several nodes may have one call path, and marks keep them apart. */
static def_id place_of(struct placing *placing, uint32_t node, def_id estimate, bool is_mark)
{
    const struct snapshot *snapshot = placing->snapshot;
    if (node >= snapshot->nodes.count)
        return NO_ID;
    uint32_t thread = snapshot->nodes.items[node].location;
    const struct snapshot_location *location = &snapshot->locations.items[thread];
    bool is_in_team = location->type == LOCATION_THREAD && location->paradigm == PARADIGM_OPENMP;
    struct history_place place = {placing->paths[node], estimate,
                                  !thread      ? THREAD_KIND_PRIMARY
                                  : is_in_team ? THREAD_KIND_TEAM
                                               : THREAD_KIND_OTHER};
    const uint32_t key[] = {place.callpath, place.estimate, place.kind, is_mark ? node : NO_ID};
    def_id id = define_bytes(&placing->known, key, sizeof key);
    bool is_kept = id < placing->process->history_places.count ||
                   (id != NO_ID && ARRAY_PUSH(&placing->process->history_places, place));
    return local_check(placing->local, is_kept) ? id : NO_ID;
}

static def_id place_of_item(struct placing *placing, const struct history_item *item)
{
    if (item_type_of(item) == ITEM_SELF_TIME)
        return place_of(placing, item->id, NO_ID, false);
    if (item->id >= placing->snapshot->frames.count)
        return NO_ID;
    return place_of(placing, placing->snapshot->frames.items[item->id].node,
                    placing->process->frames.items[item->id].estimate, false);
}

/* Many frames have one estimate, so their items are joined. The file needs no keys. */
static void place_interval(struct placing *placing, struct history_interval *interval)
{
    struct item_pool pool = {0};
    for (const struct history_item *item = interval->items; item < interval->items + interval->item_count; item++) {
        def_id place = place_of_item(placing, item);
        if (place != NO_ID)
            pool_add(&pool, (struct history_item){item_key(item_type_of(item), 0, 0, 0, place), place, item->weight});
    }
    pool_drain(&pool, interval);
    for (struct history_item *item = interval->items; item < interval->items + interval->item_count; item++)
        item->key = item_key(item_type_of(item), 0, 0, 0, 0);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < interval->mark_count; i++) {
        struct history_mark mark = interval->marks[i];
        if ((mark.id = place_of(placing, mark.id, NO_ID, true)) != NO_ID)
            interval->marks[kept++] = mark;
    }
    interval->mark_count = kept;
}

/* From the process's own clock to the job's. */
static uint64_t job_time(const struct snapshot_process *process, uint64_t time)
{
    time = time < process->nanoseconds ? time : process->nanoseconds;
    return process->first_time + (uint64_t)((unsigned __int128)time * (process->last_time - process->first_time) /
                                            (process->nanoseconds ? process->nanoseconds : 1));
}

void add_history(struct local_experiment *local, struct local_process *process, const struct snapshot *snapshot,
                 const def_id *paths)
{
    struct history *history = snapshot->history ? malloc(sizeof *history) : NULL;
    if (!snapshot->history || !local_check(local, history))
        return;
    struct placing placing = {local, process, snapshot, paths, {.failed = false}};
    history->start = job_time(&snapshot->process, snapshot->history->start);
    history->length = snapshot->history->length;
    history->count = snapshot->history->count;
    for (uint32_t i = 0; i < history->count; i++) {
        struct history_interval *interval = &history->intervals[i];
        *interval = snapshot->history->intervals[i];
        place_interval(&placing, interval);
        interval->end = job_time(&snapshot->process, interval->end);
        for (struct history_mark *mark = interval->marks; mark < interval->marks + interval->mark_count; mark++)
            mark->time = job_time(&snapshot->process, mark->time);
    }
    history_put(&process->history, history);
    local_check(local, !process->history.failed);
    definitions_free(&placing.known);
    free(history);
}

struct sink {
    FILE *file;
    const uint32_t *positions;
    bool has_begun, is_whole;
};

/* Only rank 0 knows where call paths stand in the profile. */
static void consume(void *data, const struct writer *bytes)
{
    struct sink *sink = data;
    struct writer out = {0};
    struct reader in = reader_of(bytes->bytes, bytes->failed ? 0 : bytes->size);
    while (sink->file && in.next < in.end && !in.failed) {
        if (!sink->has_begun)
            put_number(&out, HISTORY_FORMAT_VERSION);
        sink->has_begun = true;
        put_number(&out, get_number(&in));
        uint64_t places = get_number(&in);
        for (put_number(&out, places); places; places--) {
            put_number(&out, sink->positions[get_number(&in)]);
            put_number(&out, get_number(&in));
            put_number(&out, get_number(&in));
        }
        size_t size;
        const char *history = get_bytes(&in, &size);
        put_bytes(&out, history, size);
    }
    sink->is_whole &= !bytes->failed && !out.failed;
    if (out.size)
        fwrite(out.bytes, 1, out.size, sink->file);
    free(out.bytes);
}

bool history_write(const struct local_experiment *local, const struct unified *unified,
                   const struct transport *transport, FILE *file)
{
    struct writer out = {0};
    for (const struct local_process *process = local->processes.items;
         process < local->processes.items + local->processes.count; process++) {
        if (!process->history.size)
            continue;
        PUT_NUMBERS(&out, process->header.rank + 1, process->history_places.count);
        for (size_t i = 0; i < process->history_places.count; i++) {
            const struct history_place *place = &process->history_places.items[i];
            PUT_NUMBERS(&out, mapped(&unified->ids, KIND_CALLPATH, place->callpath),
                        (uint32_t)(mapped(&unified->ids, KIND_ESTIMATE, place->estimate) + 1), place->kind);
        }
        put_bytes(&out, process->history.bytes, process->history.size);
    }
    struct sink sink = {file, unified->positions[false], .is_whole = true};
    relay(transport, &out, consume, &sink);
    free(out.bytes);
    return sink.is_whole;
}
