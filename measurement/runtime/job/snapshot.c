/* Threads run on while this reads. Nodes and events come first and what they refer to afterwards, so that everything
 * they name is there; the time comes last, so that nothing seems to lie in the future. */
#include "job/snapshot.h"

#include "base/clock.h"
#include "base/family.h"
#include "base/files.h"
#include "base/identity.h"
#include "base/safe_text.h"
#include "base/settings.h"
#include "devices/busy_samples.h"
#include "directory/directory.h"
#include "directory/repair.h"
#include "history/recording.h"
#include "job/clock_sync.h"
#include "job/messages.h"
#include "job/preloaded.h"
#include "manifest.h"
#include "model/metrics.h"
#include "modules/modules.h"
#include "profile/regions.h"
#include "profile/tallies.h"
#include "profile/tree.h"
#include "resources/details.h"
#include "samples/frames.h"
#include "samples/samples.h"
#include "trace/handles.h"
#include "trace/trace_buffer.h"

#include <string.h>
#include <unistd.h>

#define REFERENCE(entry) ((entry) ? (entry)->id + 1 : 0)

static void put_node(struct writer *writer, const struct node *node)
{
    const struct node *origin = node->flags & NODE_ARTIFICIAL_ROOT ? node->origin : NULL;
    PUT_NUMBERS(writer, RECORD_NODE, node->id, REFERENCE(node->parent), REFERENCE(origin), REFERENCE(node->region),
                node->flags | (worker.slot && !node->parent ? NODE_INHERITED : 0), load_relaxed(node->visits),
                load_relaxed(node->ticks), load_relaxed(node->shortest) + 1, load_relaxed(node->longest));
    if (node->caller)
        PUT_NUMBERS(writer, RECORD_CALLER, node->caller - 1);
    for (const struct node_value *value = load_acquire(node->values); value; value = value->next)
        PUT_NUMBERS(writer, RECORD_VALUE, value->metric->id, load_relaxed(value->value.count));
}

static void put_tally_rows(struct writer *writer, const struct location *location)
{
    for (size_t tally = 0; tally < MOST_TALLIES; tally++) {
        const struct map_table *table = load_acquire(location->tallies[tally].table);
        for (size_t i = 0; table && i <= table->mask; i++) {
            const struct tally_row *row = load_acquire(table->entries[i].value);
            if (row)
                PUT_NUMBERS(writer, RECORD_TALLY_ROW, tally, row->keys[0], row->keys[1], load_relaxed(row->sums[0]),
                            load_relaxed(row->sums[1]));
        }
    }
}

static void put_location(struct writer *writer, struct location *location, uint32_t node_limit)
{
    uint64_t event_bytes = settings.tracing ? buffer_save(&location->buffer, location->id) : 0;
    const struct node *top = load_acquire(location->top);
    const struct waiting *waiting = &location->waiting;
    bool is_waiting = load_acquire(waiting->node) == top && load_relaxed(waiting->start) == load_relaxed(top->start);
    PUT_NUMBERS(writer, RECORD_LOCATION, location->paradigm, event_bytes, location_idle_since(location), is_waiting,
                (uint32_t)load_relaxed(waiting->peer), (uint32_t)load_relaxed(waiting->tag));
    if (location->type != LOCATION_THREAD) {
        PUT_NUMBERS(writer, RECORD_LOCATION_TYPE, location->type);
        put_text(writer, location->name);
    }
    if (load_relaxed(location->buffer.start))
        PUT_NUMBERS(writer, RECORD_EVENTS_START, load_relaxed(location->buffer.start));
    PUT_NUMBERS(writer, RECORD_THREAD_ACCOUNT, load_relaxed(location->accounts.user),
                load_relaxed(location->accounts.system));
    for (const struct node *node = top; node; node = node_beneath(node))
        if (node->id < node_limit)
            PUT_NUMBERS(writer, RECORD_OPEN, node->id, load_relaxed(node->start), load_relaxed(node->visits));
    FOR_LIST(struct node, node, load_acquire(location->root))
        if (node->id < node_limit)
            put_node(writer, node);
    put_tally_rows(writer, location);
}

static void put_region(struct writer *writer, const struct region *region)
{
    const struct instr_region_spec *spec = &region->spec;
    unsigned flags = load_relaxed(spec->flags) | (load_relaxed(region->has_probes) ? REGION_PROBED : 0);
    PUT_NUMBERS(writer, RECORD_REGION, region->form, spec->paradigm, spec->role, flags, spec->line,
                REFERENCE(region->module), region->address - (region->module ? region->module->base : 0),
                REFERENCE(region->base), region->value_type, load_relaxed(region->state) == STATE_CLOSED);
    put_text(writer, load_acquire(spec->name));
    put_text(writer, spec->file);
    put_text(writer, region->value);
}

static void put_columns(struct writer *writer, const struct instr_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        put_number(writer, columns[i].type);
        put_text(writer, columns[i].name);
    }
}

static void put_frames(struct writer *writer, uint32_t node_limit)
{
    PUT_NUMBERS(writer, RECORD_SAMPLER, sampler.period, sampler.unwinds, is_preloaded());
    put_text(writer, sampler.event);
    FOR_LIST(const struct frame, frame, frames_first()) {
        PUT_NUMBERS(writer, RECORD_FRAME,
                    frame->open_node && frame->open_node->id < node_limit ? REFERENCE(frame->open_node) : 0,
                    REFERENCE(frame->caller), REFERENCE(frame->module), frame->address, frame->is_shown,
                    load_relaxed(frame->hits), frame_amount(frame, ITEM_ON_CPU));
        if (frame->region)
            PUT_NUMBERS(writer, RECORD_FRAME_REGION, frame->region->id);
        uint64_t idle = busy_samples_idle_time(frame_amount(frame, ITEM_ON_CPU), load_relaxed(frame->device_busy));
        if (idle && sampler.unwinds)
            PUT_NUMBERS(writer, RECORD_FRAME_IDLE, idle);
        if (frame->is_call_site)
            put_number(writer, RECORD_CALL_SITE);
        uint64_t in_kernel = load_relaxed(frame->in_kernel), blocked = frame_amount(frame, ITEM_BLOCKED),
                 preempted = frame_amount(frame, ITEM_PREEMPTED), faults = frame_amount(frame, ITEM_FAULTS);
        if (in_kernel | blocked | preempted | faults)
            PUT_NUMBERS(writer, RECORD_FRAME_ACCOUNT, in_kernel, blocked, preempted, faults);
    }
}

static void put_regions(struct writer *writer)
{
    uint64_t unused = 0;
    FOR_LIST(const struct region, region, regions_first()) {
        if (worker.slot && load_relaxed(region->used_in) != process_generation) {
            unused++;
            continue;
        }
        if (unused)
            PUT_NUMBERS(writer, RECORD_UNUSED_REGIONS, unused);
        unused = 0;
        put_region(writer, region);
    }
}

static void put_note(struct writer *writer, const char *text)
{
    put_number(writer, RECORD_NOTE);
    put_text(writer, text);
}

static void put_family(struct writer *writer, enum ending ending)
{
    if (worker.slot) {
        PUT_NUMBERS(writer, RECORD_WORKER, worker.serial, worker.is_fork_server, locations_first()->root->start);
        return;
    }
    struct strays strays = load_acquire(family) ? family_strays() : (struct strays){0};
    if (strays.some_were_killed)
        put_note(writer, "a worker process was killed. What it did after its last snapshot is missing.");
    if (strays.some_were_refused)
        put_note(writer, "there were too many worker processes, so the later ones were not measured.");
    if (strays.some_run && ending == ENDING_CLEAN)
        put_note(
            writer,
            "a worker process outlived the measurement of its parent. What it did after its last snapshot is missing.");
}

static void put_definitions(struct writer *writer)
{
    put_regions(writer);
    FOR_LIST(const struct module, module, modules_first()) {
        put_number(writer, RECORD_MODULE);
        put_text(writer, module->path);
        put_bytes(writer, module->build_id, module->build_id_size);
    }
    FOR_LIST(const struct metric, metric, metrics_first()) {
        PUT_NUMBERS(writer, RECORD_METRIC, metric->type);
        put_text(writer, metric->name);
        put_text(writer, metric->unit);
        put_text(writer, metric->description);
    }
    FOR_LIST(const struct tally, tally, tallies_first()) {
        put_number(writer, RECORD_TALLY);
        put_text(writer, tally->spec.name);
        put_columns(writer, tally->spec.keys, TALLY_KEYS);
        put_columns(writer, tally->spec.sums, TALLY_SUMS);
    }
    FOR_LIST(const struct handle, handle, handles_first()) {
        const struct instr_handle_spec *spec = &handle->spec;
        PUT_NUMBERS(writer, RECORD_HANDLE, spec->type, handle->paradigm, spec->key, spec->parent, spec->group,
                    spec->remote_group);
        put_text(writer, load_acquire(spec->name));
        put_bytes(writer, handle->members, handle->member_count * sizeof handle->members[0]);
    }
    FOR_LIST(const struct note, note, notes_first())
        put_note(writer, note->text);
    if (directory_was_lost())
        put_note(writer, NOTE_DIRECTORY_REMOVED);
    for (char **argument = this_process.command; *argument; argument++) {
        put_number(writer, RECORD_ARGUMENT);
        put_text(writer, *argument);
    }
}

static void put_process(struct writer *writer, enum ending ending, const char *cause)
{
    struct moment now = clock_moment();
    PUT_NUMBERS(writer, RECORD_PROCESS, job.rank, job.size, (uint64_t)this_process.id, ending, settings.profiling,
                buffers_are_open(), clock_origin.ticks, now.ticks, now.nanoseconds - clock_origin.nanoseconds,
                job_time(clock_origin.nanoseconds), job_time(now.nanoseconds));
    put_text(writer, this_process.host.nodename);
    put_text(writer, cause);
}

void snapshot_write(struct writer *writer, enum ending ending, const char *cause)
{
    put_raw(writer, SNAPSHOT_MAGIC, strlen(SNAPSHOT_MAGIC));
    put_number(writer, SNAPSHOT_FORMAT_VERSION);
    history_record(writer);
    /* A later node might continue a path of a thread that has been written already. */
    uint32_t node_limit = tree_node_count();
    FOR_LOCATIONS(location)
        put_location(writer, location, node_limit);
    put_frames(writer, node_limit);
    put_family(writer, ending);
    put_definitions(writer);
    details_write(writer);
    put_process(writer, ending, cause);
}

struct file_writer {
    struct writer writer;
    int file;
    off_t offset;
};

static bool drain_to_file(struct writer *writer)
{
    struct file_writer *out = (struct file_writer *)writer;
    out->offset += (off_t)writer->size;
    return file_write_at(out->file, writer->bytes, writer->size, out->offset - (off_t)writer->size);
}

/* Not on the stack, of which a signal handler has little. Callers take turns. */
static unsigned char buffer[64 << 10];
static char path[PATH_MAX], draft[PATH_MAX];

bool snapshot_save(enum ending ending, const char *cause)
{
    bool has_path = worker.slot ? directory_path(path, FILE_WORKER, job.rank, worker_slot_number())
                                : directory_path(path, FILE_SNAPSHOT, job.rank);
    if (!has_path || !format_text(draft, sizeof draft, "%s" DRAFT_SUFFIX, path))
        return false;
    struct file_writer out = {
        {buffer, 0, sizeof buffer, drain_to_file, false}, file_open(draft, O_WRONLY | O_CREAT | O_TRUNC), 0};
    if (out.file < 0)
        return false;
    snapshot_write(&out.writer, ending, cause);
    bool written = !out.writer.failed && drain_to_file(&out.writer);
    if (file_close(out.file) && written && file_rename(draft, path))
        return true;
    file_remove(draft);
    return false;
}
