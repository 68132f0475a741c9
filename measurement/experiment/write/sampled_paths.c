#include "sampled_paths.h"

#include "region_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct sampled_host {
    uint32_t first_frame; /* one more than its number, as is `next` */
    bool has_hits;
    double off_cpu;      /* seconds, of all samples below it */
    double sampled, own; /* seconds: of the samples that are shown below it, and outside its children */
};

struct sampled_frame {
    uint32_t next;
    bool has_path, is_used;
    double sampled, called; /* seconds, with those of the frames that it calls */
};

def_id frame_function(struct local_experiment *local, const struct snapshot *snapshot,
                      const struct snapshot_frame *frame, struct symbols *symbols)
{
    struct place place;
    if (frame->region != NO_ID)
        return local_text(local, snapshot->regions.items[frame->region].name);
    if (frame->module == NO_ID)
        return local_text(local, frame->address == ADDRESS_OF_CUT ? "[deeper stack]" : "[generated code]");
    const char *file = basename(snapshot->modules.items[frame->module].path);
    if (!symbols)
        return local_format(local, "[%s]", file);
    if (!symbols_function(symbols, frame->address, false, &place))
        return local_format(local, "%s+0x%" PRIx64, file, symbols_function_start(symbols, frame->address));
    /* The body of a parallel region counts towards the function in which it is written. gfortran names it after that
     * one's symbol, underscore and all. */
    const char *suffix = place.is_generated ? strstr(place.name, "_._omp_fn.") : NULL;
    return suffix ? local_format(local, "%.*s", (int)(suffix - place.name), place.name) : local_text(local, place.name);
}

static def_id mpi_region_named(struct sampled_paths *paths, def_id name)
{
    const struct snapshot *snapshot = paths->snapshot;
    for (uint32_t i = 0; i < snapshot->regions.count; i++)
        if (snapshot->regions.items[i].paradigm == PARADIGM_MPI &&
            strcmp(snapshot->regions.items[i].name, string_at(&paths->local->definitions, name)) == 0)
            return resolve_region(paths->local, paths->process, snapshot, i)->region;
    return NO_ID;
}

/* Samples of a throttled function add to what was measured of it. A filtered one has nothing but samples. */
static def_id interpreted_region(struct sampled_paths *paths, uint32_t number)
{
    struct local_experiment *local = paths->local;
    const struct snapshot_region *given = &paths->snapshot->regions.items[number];
    if (!given->is_dropped || given->flags & REGION_THROTTLED)
        return resolve_region(local, paths->process, paths->snapshot, number)->region;
    struct region_def region = plain_region(local, PARADIGM_SAMPLING, ROLE_FUNCTION);
    region.mangled = region.name = local_text(local, given->name);
    region.description = local_text(local, INTERPRETED_MARK);
    region.file = local_text(local, given->file);
    region.line = given->line;
    return define(&local->definitions, KIND_REGION, &region);
}

static def_id region_of(struct sampled_paths *paths, const struct snapshot_frame *frame)
{
    struct local_experiment *local = paths->local;
    struct symbols *symbols = NULL;
    if (frame->region != NO_ID)
        return interpreted_region(paths, frame->region);
    if (frame->module != NO_ID && !(symbols = paths->symbols[frame->module]))
        symbols = paths->symbols[frame->module] = symbols_for(local, paths->snapshot, frame->module);
    struct region_def region = plain_region(local, PARADIGM_SAMPLING, ROLE_FUNCTION);
    region.mangled = region.name = frame_function(local, paths->snapshot, frame, symbols);
    if (symbols && strstr(basename(paths->snapshot->modules.items[frame->module].path), MPI_ADAPTER_NAME))
        return mpi_region_named(paths, region.name);
    struct place place;
    if (symbols && symbols_function(symbols, frame->address, !symbols_debug_is_apart(symbols), &place)) {
        if (place.is_generated)
            return NO_ID;
        region.mangled = local_text(local, place.mangled);
        region.file = local_text(local, place.file);
        region.line = place.line;
    }
    return define(&local->definitions, KIND_REGION, &region);
}

static int by_place(const void *left, const void *right, void *frames)
{
    const struct snapshot_frame *first = (struct snapshot_frame *)frames + *(const uint32_t *)left;
    const struct snapshot_frame *second = (struct snapshot_frame *)frames + *(const uint32_t *)right;
    if (first->region != second->region)
        return first->region < second->region ? -1 : 1;
    if (first->module != second->module)
        return first->module < second->module ? -1 : 1;
    return (first->address > second->address) - (first->address < second->address);
}

/* Many frames share an address, which is looked up once. */
static void name_frames(struct sampled_paths *paths)
{
    struct snapshot_frame *frames = paths->snapshot->frames.items;
    for (uint32_t i = 0; i < paths->snapshot->frames.count; i++)
        if (frames[i].is_shown)
            local_check(paths->local, ARRAY_PUSH(&paths->pending, i));
    uint32_t *order = paths->pending.items;
    if (!order)
        return;
    qsort_r(order, paths->pending.count, sizeof *order, by_place, frames);
    def_id region = NO_ID;
    for (size_t i = 0; i < paths->pending.count; i++) {
        if (!i || by_place(&order[i - 1], &order[i], frames))
            region = region_of(paths, &frames[order[i]]);
        paths->process->frames.items[order[i]].region = region;
    }
    paths->pending.count = 0;
}

static void sum_visits(struct sampled_paths *paths)
{
    const struct snapshot *snapshot = paths->snapshot;
    for (size_t i = 0; i < snapshot->nodes.count; i++) {
        const struct snapshot_node *node = &snapshot->nodes.items[i];
        double seconds = snapshot_seconds(&snapshot->process, node->ticks);
        paths->hosts[i].own += seconds;
        if (node->parent != NO_ID)
            paths->hosts[node->parent].own -= seconds;
        if (node->caller != NO_ID)
            paths->frames[node->caller].called += seconds;
    }
}

static void sum_frames(struct sampled_paths *paths)
{
    for (size_t i = paths->snapshot->frames.count; i--;) {
        const struct snapshot_frame *given = &paths->snapshot->frames.items[i];
        struct sampled_frame *frame = &paths->frames[i];
        if (given->node == NO_ID)
            continue;
        struct sampled_host *host = &paths->hosts[given->node];
        frame->next = host->first_frame;
        host->first_frame = (uint32_t)i + 1;
        host->has_hits |=
            given->hits || given->nanoseconds || (given->blocked && (given->is_shown || given->caller != NO_ID));
        host->off_cpu += ((double)given->blocked + (double)given->preempted) / 1e9;
        frame->is_used |= frame_has_amounts(given) || given->is_call_site || frame->called > 0;
        frame->sampled += (double)given->nanoseconds / 1e9;
        if (given->caller != NO_ID) {
            paths->frames[given->caller].is_used |= frame->is_used;
            paths->frames[given->caller].sampled += frame->sampled;
            paths->frames[given->caller].called += frame->called;
        } else if (given->is_shown || !(paths->snapshot->nodes.items[given->node].flags & NODE_ARTIFICIAL_ROOT)) {
            host->sampled += frame->sampled;
        }
    }
}

bool sampled_paths_begin(struct sampled_paths *paths, struct local_experiment *local, struct local_process *process,
                         const struct snapshot *snapshot)
{
    *paths = (struct sampled_paths){.local = local, .process = process, .snapshot = snapshot};
    paths->hosts = calloc(snapshot->nodes.count + 1, sizeof *paths->hosts);
    paths->frames = calloc(snapshot->frames.count + 1, sizeof *paths->frames);
    paths->symbols = calloc(snapshot->modules.count + 1, sizeof(struct symbols *));
    bool begun = paths->hosts && paths->frames && paths->symbols;
    for (size_t i = 0; begun && i < snapshot->frames.count; i++)
        begun = ARRAY_PUSH(&process->frames,
                           (struct local_frame){snapshot->frames.items[i].caller, NO_ID, NO_ID, NO_ID, NO_ID});
    if (!begun)
        return false;
    if (snapshot->process.unwinding) {
        struct metric_def hits = {.name = local_text(local, "hits"), .type = VALUE_UNSIGNED};
        hits.display_name = local_text(local, "Hits");
        hits.unit = local_text(local, "occ");
        hits.description = local_text(local, "Samples that found the thread in the call path");
        paths->hits_metric = define(&local->definitions, KIND_METRIC, &hits);
        name_frames(paths);
    }
    sum_visits(paths);
    sum_frames(paths);
    return true;
}

void sampled_paths_end(struct sampled_paths *paths)
{
    free(paths->hosts);
    free(paths->frames);
    free(paths->symbols);
    free(paths->pending.items);
}

bool sampled_has_hits(const struct sampled_paths *paths, uint32_t node)
{
    return paths->snapshot->process.unwinding && paths->hosts[node].has_hits;
}

/* An OpenMP worker that is outside any visit is idle, but a POSIX thread is in its own code, on a CPU or off it. */
uint64_t sampled_ticks_of_root(const struct sampled_paths *paths, uint32_t node)
{
    const struct snapshot_node *stem = &paths->snapshot->nodes.items[node];
    const struct sampled_host *host = &paths->hosts[node];
    double seconds = host->sampled + (stem->origin == NO_ID ? host->off_cpu : 0);
    double ticks = seconds / snapshot_seconds(&paths->snapshot->process, 1);
    return paths->snapshot->process.unwinding && stem->flags & NODE_ARTIFICIAL_ROOT && ticks < (double)INT64_MAX
               ? (uint64_t)(ticks + 0.5)
               : 0;
}

def_id sampled_path(struct sampled_paths *paths, def_id host_path, uint32_t frame)
{
    struct local_frame *frames = paths->process->frames.items;
    for (; frame != NO_ID && !paths->frames[frame].has_path; frame = frames[frame].caller)
        local_check(paths->local, ARRAY_PUSH(&paths->pending, frame));
    def_id path = frame == NO_ID ? host_path : frames[frame].path;
    while (paths->pending.count) {
        frame = paths->pending.items[--paths->pending.count];
        if (frames[frame].region != NO_ID)
            path = define(&paths->local->definitions, KIND_CALLPATH,
                          &(struct callpath_def){path, frames[frame].region, NO_ID});
        frames[frame].path = path;
        paths->frames[frame].has_path = true;
    }
    return path;
}

void sampled_cells(struct sampled_paths *paths, uint32_t node, def_id host_path, sampled_sink *add, void *data)
{
    const struct snapshot *snapshot = paths->snapshot;
    const struct sampled_host *host = &paths->hosts[node];
    /* By chance, samples may stand for more time than there was. */
    bool fits = snapshot->nodes.items[node].flags & NODE_ARTIFICIAL_ROOT || host->sampled <= host->own;
    double scale = fits ? 1 : host->own > 0 ? host->own / host->sampled : 0;
    for (uint32_t next = host->first_frame; next; next = paths->frames[next - 1].next) {
        const struct sampled_frame *frame = &paths->frames[next - 1];
        def_id path = frame->is_used ? sampled_path(paths, host_path, next - 1) : NO_ID;
        if (path == NO_ID || !snapshot->process.unwinding)
            continue;
        if (snapshot->frames.items[next - 1].hits)
            add(data, paths->hits_metric, path, (union value){.count = snapshot->frames.items[next - 1].hits});
        if (paths->process->frames.items[next - 1].region == NO_ID)
            continue;
        add(data, METRIC_TIME, path, (union value){.real = frame->called + frame->sampled * scale});
        define(&paths->local->definitions, KIND_ROW, &(struct row_def){METRIC_SHORTEST, path});
        define(&paths->local->definitions, KIND_ROW, &(struct row_def){METRIC_LONGEST, path});
    }
}

double sampled_idle_cells(struct sampled_paths *paths, uint32_t node, def_id host_path, def_id metric, double seconds,
                          sampled_sink *add, void *data)
{
    const struct snapshot_frame *frames = paths->snapshot->frames.items;
    double sampled = 0;
    for (uint32_t next = paths->hosts[node].first_frame; next; next = paths->frames[next - 1].next)
        sampled += (double)frames[next - 1].device_idle / 1e9;
    double scale = sampled > seconds ? seconds / sampled : 1;
    for (uint32_t next = paths->hosts[node].first_frame; next; next = paths->frames[next - 1].next)
        if (frames[next - 1].device_idle)
            add(data, metric, sampled_path(paths, host_path, next - 1),
                (union value){.real = (double)frames[next - 1].device_idle / 1e9 * scale});
    return sampled > seconds ? 0 : seconds - sampled;
}
