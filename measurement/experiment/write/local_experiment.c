#include "local_experiment.h"

#include "call_paths.h"
#include "hash.h"
#include "process_details.h"
#include "region_names.h"
#include "snapshot_files.h"
#include "symbols.h"
#include "text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct {
    const char *name, *display_name, *unit, *description;
    enum value_type type;
    bool is_inclusive;
} basic_metrics[BASIC_METRICS] = {
    [METRIC_VISITS] = {"visits", "Visits", "occ", "How often the call path was entered", VALUE_UNSIGNED, false},
    [METRIC_TIME] = {"time", "Time", "sec", "Wall-clock time in the call path", VALUE_REAL, true},
    [METRIC_SHORTEST] = {"min_time", "Shortest visit", "sec", "The shortest visit, with callees", VALUE_MINIMUM, false},
    [METRIC_LONGEST] = {"max_time", "Longest visit", "sec", "The longest visit, with callees", VALUE_MAXIMUM, false},
};

double local_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int by_row(const void *left, const void *right)
{
    const struct cell *first = left, *second = right;
    return (first->row > second->row) - (first->row < second->row);
}

void cells_sort_by_row(struct cell *cells, size_t count)
{
    if (count)
        qsort(cells, count, sizeof *cells, by_row);
}

static def_id whole_text(struct local_experiment *local, const char *text)
{
    char *cleaned = text_cleaned(text);
    def_id id = local_check(local, cleaned) ? define_string(&local->definitions, cleaned) : NO_ID;
    free(cleaned);
    return id;
}

/* A hash of the whole keeps names apart that start alike. */
def_id local_text(struct local_experiment *local, const char *text)
{
    if (strnlen(text, LONGEST_NAME + 1) <= LONGEST_NAME)
        return whole_text(local, text);
    int kept = LONGEST_NAME - (int)strlen("...#01234567");
    while (kept && (text[kept] & 0xc0) == 0x80)
        kept--;
    return local_format(local, "%.*s...#%08" PRIx32, kept, text, (uint32_t)hash_text(0, text));
}

def_id local_format(struct local_experiment *local, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (!local_check(local, size >= 0))
        return NO_ID;
    def_id id = local_text(local, text);
    free(text);
    return id;
}

void local_note(struct local_experiment *local, def_id text)
{
    define(&local->definitions, KIND_NOTE, &(struct note_def){text});
}

void local_define_basics(struct local_experiment *local)
{
    for (size_t i = 0; i < BASIC_METRICS; i++) {
        struct metric_def metric = {.type = basic_metrics[i].type, .is_inclusive = basic_metrics[i].is_inclusive};
        metric.name = local_text(local, basic_metrics[i].name);
        metric.display_name = local_text(local, basic_metrics[i].display_name);
        metric.unit = local_text(local, basic_metrics[i].unit);
        metric.description = local_text(local, basic_metrics[i].description);
        define(&local->definitions, KIND_METRIC, &metric);
    }
    define(&local->definitions, KIND_CALLPATH, &(struct callpath_def){NO_ID, NO_ID, NO_ID});
}

struct local_process *local_add_header(struct local_experiment *local, struct snapshot_process header)
{
    local_define_basics(local);
    struct process_def entry = {.rank = header.rank, .host = local_text(local, header.host)};
    entry.name = header.ranks == 1 ? local_text(local, "Process") : local_format(local, "MPI Rank %u", header.rank);
    struct local_process process = {.header = header, .program = NO_ID, .cause = local_text(local, header.cause)};
    process.id = define(&local->definitions, KIND_PROCESS, &entry);
    process.header.host = process.header.cause = NULL;
    return local_check(local, ARRAY_PUSH(&local->processes, process))
               ? &local->processes.items[local->processes.count - 1]
               : NULL;
}

def_id local_add_location(struct local_experiment *local, struct local_process *process, enum location_type type,
                          def_id name, uint64_t event_bytes, uint64_t last_tick)
{
    struct location_def location = {process->id, (uint32_t)process->locations.count, name, type};
    def_id id = define(&local->definitions, KIND_LOCATION, &location);
    local_check(local, ARRAY_PUSH(&process->locations, (struct local_location){id, event_bytes, last_tick}));
    return id;
}

static void add_location(struct local_experiment *local, struct local_process *process,
                         const struct snapshot_location *location)
{
    size_t number = process->locations.count;
    const char *kind = location->paradigm == PARADIGM_OPENMP ? "OMP" : "Pthread";
    def_id name = location->type != LOCATION_THREAD ? local_text(local, location->name)
                  : number                          ? local_format(local, "%s thread %zu", kind, number)
                                                    : local_text(local, "Master thread");
    local_add_location(local, process, location->type, name, location->event_bytes, location->last_tick);
}

/* Scalasca expects the base name as the name, and the whole command as the mangled name. */
static void add_program(struct local_experiment *local, struct local_process *process, const struct snapshot *snapshot)
{
    struct writer line = {0};
    for (size_t i = 0; i < snapshot->arguments.count; i++) {
        const char *argument = snapshot->arguments.items[i];
        put_raw(&line, argument, strlen(argument));
        put_raw(&line, i + 1 < snapshot->arguments.count ? " " : "", 1);
        local_check(local, ARRAY_PUSH(&process->command, whole_text(local, argument)));
    }
    if (local_check(local, !line.failed)) {
        struct region_def region = plain_region(local, PARADIGM_MEASUREMENT_SYSTEM, ROLE_ARTIFICIAL);
        region.name = local_text(local, basename(snapshot->arguments.items[0]));
        region.mangled = whole_text(local, (const char *)line.bytes);
        process->program = define(&local->definitions, KIND_REGION, &region);
    }
    free(line.bytes);
}

static void add_metric(struct local_experiment *local, struct local_process *process,
                       const struct snapshot_metric *metric)
{
    bool is_taken = false;
    for (size_t i = 0; i < BASIC_METRICS; i++)
        is_taken |= strcmp(metric->name, basic_metrics[i].name) == 0;
    def_id name = local_format(local, "%s%s", is_taken ? "user_" : "", metric->name);
    struct metric_def entry = {name,
                               name,
                               local_text(local, counts_ticks(metric) ? "sec" : metric->unit),
                               NO_ID,
                               counts_ticks(metric) ? VALUE_REAL : metric->type,
                               false};
    entry.description = local_text(local, metric->description);
    local_check(local, ARRAY_PUSH(&process->metrics, define(&local->definitions, KIND_METRIC, &entry)));
}

static def_id handle_id(const struct local_process *process, uint32_t handle)
{
    return handle < process->handles.count ? process->handles.items[handle].id : NO_ID;
}

static void add_handle(struct local_experiment *local, struct local_process *process,
                       const struct snapshot_handle *handle)
{
    static const enum kind kinds[HANDLE_TYPE_COUNT] = {KIND_GROUP, KIND_COMMUNICATOR, KIND_WINDOW, KIND_FILE};
    struct definitions *definitions = &local->definitions;
    struct local_handle added = {.kind = kinds[handle->type]};
    if (handle->type == HANDLE_GROUP) {
        /* OTF2 wants a paradigm's list of all locations before its other groups. */
        if (handle->paradigm == PARADIGM_CUDA || handle->paradigm == PARADIGM_OPENCL)
            define(definitions, KIND_GROUP,
                   &(struct group_def){handle->paradigm, NO_ID, define_string(definitions, "")});
        struct group_def group = {handle->paradigm, handle->paradigm == PARADIGM_MPI ? NO_ID : process->id,
                                  define_bytes(definitions, handle->members, handle->members_size)};
        added.id = define(definitions, KIND_GROUP, &group);
    } else {
        struct handle_def entry = {(uint32_t)handle->key,
                                   (uint32_t)(handle->key >> 32),
                                   handle_id(process, handle->parent),
                                   handle_id(process, handle->group),
                                   handle_id(process, handle->remote_group),
                                   local_text(local, handle->name)};
        added.id = define(definitions, added.kind, &entry);
    }
    local_check(local, ARRAY_PUSH(&process->handles, added));
}

static void add_worker_events(struct local_experiment *local, struct worker_events *kept,
                              const struct worker_events *given)
{
    for (size_t i = 0; i < given->pieces.count; i++)
        local_check(local, ARRAY_PUSH(&kept->pieces, given->pieces.items[i]));
    for (size_t i = 0; i < given->translations.count; i++)
        local_check(local, ARRAY_PUSH(&kept->translations, given->translations.items[i]));
}

/* Explains a profile that would otherwise look wrong. */
static void note_if_no_functions(struct local_experiment *local, const struct snapshot *snapshot)
{
    /* A process that has only just started has simply not reached its first function. */
    if (snapshot->process.ending == ENDING_NONE && snapshot->process.nanoseconds < 1000000000)
        return;
    if (snapshot->process.unwinding || snapshot->process.is_preloaded)
        return;
    bool has_filtered = false;
    for (size_t i = 0; i < snapshot->regions.count; i++) {
        const struct snapshot_region *region = &snapshot->regions.items[i];
        if (region->form != FORM_FUNCTION && !(region->flags & REGION_LABEL) &&
            (region->paradigm != PARADIGM_USER || region->role == ROLE_ARTIFICIAL))
            continue;
        if (!region->is_dropped || region->flags & REGION_THROTTLED)
            return;
        has_filtered = true;
    }
    local_note(local,
               local_text(local, has_filtered
                                     ? "the filter (INSTR_FILTERING_FILE) excluded every function that was called"
                                     : "no function was measured: the program's objects were compiled without instr, "
                                       "or with --nocompiler. Compile them with instr as well as linking with it."));
}

struct local_process *local_add_process(struct local_experiment *local, const struct snapshot *snapshot)
{
    struct local_process *process = local_add_header(local, snapshot->process);
    if (!process)
        return NULL;
    note_if_no_functions(local, snapshot);
    add_program(local, process, snapshot);
    process->sampling_event = local_text(local, snapshot->sampling_event ? snapshot->sampling_event : "");
    for (size_t i = 0; i < snapshot->locations.count; i++)
        add_location(local, process, &snapshot->locations.items[i]);
    add_worker_events(local, &process->worker_events, &snapshot->worker_events);
    for (size_t i = 0; i < snapshot->metrics.count; i++)
        add_metric(local, process, &snapshot->metrics.items[i]);
    for (size_t i = 0; i < snapshot->handles.count; i++)
        add_handle(local, process, &snapshot->handles.items[i]);
    for (size_t i = 0; i < snapshot->notes.count; i++)
        local_note(local, local_text(local, snapshot->notes.items[i]));
    for (size_t i = 0; i < snapshot->regions.count; i++)
        local_check(local, ARRAY_PUSH(&process->regions, (struct local_region){.region = NO_ID, .parameter = NO_ID}));
    if (!local->definitions.failed)
        add_call_paths(local, process, snapshot);
    if (!local->definitions.failed)
        local_check(local, (process->details = process_details(local, process, snapshot)));
    return local->definitions.failed ? NULL : process;
}

bool local_add_snapshot(struct local_experiment *local, const void *bytes, size_t size, struct problem *problem)
{
    struct snapshot snapshot;
    bool added = snapshot_read(&snapshot, bytes, size, problem) &&
                 (((!local->directory || snapshot_add_workers(&snapshot, local->directory)) &&
                   local_add_process(local, &snapshot)) ||
                  fail(problem, "out of memory"));
    snapshot_free(&snapshot);
    return added;
}

void local_add_missing(struct local_experiment *local, uint32_t rank)
{
    struct local_process *process =
        local_add_header(local, (struct snapshot_process){.rank = rank, .host = "unknown", .cause = ""});
    if (!process)
        return;
    process->is_missing = true;
    add_location(local, process, &(struct snapshot_location){0});
    local_check(local, (process->details = process_details(local, process, &(struct snapshot){0})));
}

void local_free(struct local_experiment *local)
{
    for (size_t i = 0; i < local->processes.count; i++) {
        const struct local_process *process = &local->processes.items[i];
        void *owned[] = {process->command.items,
                         process->locations.items,
                         process->regions.items,
                         process->handles.items,
                         process->metrics.items,
                         process->frames.items,
                         process->details,
                         process->history.bytes,
                         process->history_places.items,
                         process->worker_events.pieces.items,
                         process->worker_events.translations.items};
        for (size_t k = 0; k < LENGTH(owned); k++)
            free(owned[k]);
    }
    for (size_t i = 0; i < local->modules.count; i++)
        symbols_close(local->modules.items[i].symbols);
    free(local->modules.items);
    free(local->processes.items);
    free(local->cells.items);
    free(local->estimate_cells.items);
    code_free(&local->code);
    definitions_free(&local->definitions);
    *local = (struct local_experiment){0};
}

const struct local_process *local_first_process(const struct local_experiment *local)
{
    const struct local_process *process = local->processes.items;
    while (process->is_missing)
        process++;
    return process;
}
