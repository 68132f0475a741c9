#include "call_paths.h"

#include "estimates.h"
#include "history_write.h"
#include "region_names.h"
#include "sampled_paths.h"
#include "values.h"

#include <stdlib.h>

struct node_state {
    bool is_used;   /* it, or something below it, has a visit or a value */
    bool is_hidden; /* it stands for the path above it */
    def_id path;
    uint64_t ticks; /* for an artificial root, those of its children */
};

struct assembly {
    struct local_experiment *local;
    struct local_process *process;
    const struct snapshot *snapshot;
    struct node_state *nodes;
    struct sampled_paths sampled;
    ARRAY(struct cell) cells; /* of one location; several nodes may add to one row */
};

static void mark_used(struct assembly *assembly)
{
    const struct snapshot *snapshot = assembly->snapshot;
    for (size_t age = snapshot->nodes_by_age.count; age--;) {
        uint32_t index = snapshot->nodes_by_age.items[age];
        const struct snapshot_node *node = &snapshot->nodes.items[index];
        struct node_state *state = &assembly->nodes[index];
        state->ticks += node->ticks + sampled_ticks_of_root(&assembly->sampled, index);
        state->is_used |=
            sampled_has_hits(&assembly->sampled, index) || node->visits || node->ticks || node->values.count;
        uint32_t above = node->origin != NO_ID ? node->origin : node->parent;
        if (above == NO_ID)
            continue;
        assembly->nodes[above].is_used |= state->is_used;
        if (node->origin == NO_ID && snapshot->nodes.items[above].flags & NODE_ARTIFICIAL_ROOT &&
            !(node->flags & NODE_DETACHED_ROOT))
            assembly->nodes[above].ticks += state->ticks;
    }
}

static void find_path(struct assembly *assembly, const struct snapshot_node *node, struct node_state *state)
{
    uint32_t above = node->origin != NO_ID ? node->origin : node->parent;
    state->path = above == NO_ID ? ROOT_CALLPATH : assembly->nodes[above].path;
    if (state->is_used)
        state->path = sampled_path(&assembly->sampled, state->path, node->caller);
    if (above == NO_ID || node->origin != NO_ID)
        return;
    /* Also if it is unused: a visit that took a parameter has left an Enter in the trace. */
    const struct local_region *region =
        resolve_region(assembly->local, assembly->process, assembly->snapshot, node->region);
    state->is_hidden = region->region == NO_ID;
    if (state->is_used && !state->is_hidden)
        state->path = define(&assembly->local->definitions, KIND_CALLPATH,
                             &(struct callpath_def){state->path, region->region, region->parameter});
}

static void add_cell(struct assembly *assembly, def_id metric, def_id path, union value value)
{
    def_id row = define(&assembly->local->definitions, KIND_ROW, &(struct row_def){metric, path});
    local_check(assembly->local,
                row != NO_ID && ARRAY_PUSH(&assembly->cells, (struct cell){.row = row, .value = value}));
}

static void add_time(struct assembly *assembly, def_id metric, def_id path, uint64_t ticks)
{
    add_cell(assembly, metric, path, (union value){.real = snapshot_seconds(&assembly->snapshot->process, ticks)});
}

static void add_sampled(void *assembly, def_id metric, def_id path, union value value)
{
    add_cell(assembly, metric, path, value);
}

static void add_value(struct assembly *assembly, uint32_t node, const struct snapshot_value *value)
{
    const struct snapshot_metric *given = &assembly->snapshot->metrics.items[value->metric];
    def_id metric = assembly->process->metrics.items[value->metric], path = assembly->nodes[node].path;
    if (!counts_ticks(given)) {
        add_cell(assembly, metric, path, value->value);
    } else if (value->value.count) {
        double seconds = snapshot_seconds(&assembly->snapshot->process, value->value.count);
        if (strcmp(given->name, DEVICE_IDLE_METRIC) == 0)
            seconds = sampled_idle_cells(&assembly->sampled, node, path, metric, seconds, add_sampled, assembly);
        add_cell(assembly, metric, path, (union value){.real = seconds});
    }
}

static void add_node(struct assembly *assembly, const struct snapshot_node *node, const struct node_state *state)
{
    for (size_t i = 0; i < node->values.count; i++)
        add_value(assembly, (uint32_t)(state - assembly->nodes),
                  &assembly->snapshot->values.items[node->values.first + i]);
    if (state->is_hidden || node->origin != NO_ID)
        return;
    add_time(assembly, METRIC_TIME, state->path, state->ticks);
    if (!node->visits) {
        /* pycubexr fails on a call path that has no row of these. */
        define(&assembly->local->definitions, KIND_ROW, &(struct row_def){METRIC_SHORTEST, state->path});
        define(&assembly->local->definitions, KIND_ROW, &(struct row_def){METRIC_LONGEST, state->path});
        return;
    }
    add_cell(assembly, METRIC_VISITS, state->path, (union value){.count = node->visits});
    add_time(assembly, METRIC_SHORTEST, state->path, node->shortest <= node->longest ? node->shortest : node->longest);
    add_time(assembly, METRIC_LONGEST, state->path, node->longest);
}

/* Time is inclusive, so what a thread did under another's path counts on that whole path, where it has no visits. */
static void add_borrowed_paths(struct assembly *assembly, struct span nodes)
{
    uint64_t *ticks = NULL;
    def_id limit = count_of(&assembly->local->definitions, KIND_CALLPATH);
    for (size_t i = nodes.first; i < nodes.first + nodes.count; i++) {
        const struct node_state *state = &assembly->nodes[i];
        if (assembly->snapshot->nodes.items[i].origin == NO_ID || !state->ticks)
            continue;
        if (!ticks && !local_check(assembly->local, (ticks = calloc(limit, sizeof *ticks))))
            return;
        ticks[state->path] += state->ticks;
    }
    for (def_id path = limit; ticks && path--;) {
        if (!ticks[path])
            continue;
        add_time(assembly, METRIC_TIME, path, ticks[path]);
        if (path != ROOT_CALLPATH)
            ticks[callpath_at(&assembly->local->definitions, path)->parent] += ticks[path];
    }
    free(ticks);
}

static void keep_cells(struct assembly *assembly, def_id location)
{
    struct local_experiment *local = assembly->local;
    struct cell *cells = assembly->cells.items;
    size_t count = assembly->cells.count;
    cells_sort_by_row(cells, count);
    for (size_t i = 0; cells && i < count;) {
        struct cell cell = {cells[i].row, location, cells[i].value};
        enum value_type type = metric_at(&local->definitions, row_at(&local->definitions, cell.row)->metric)->type;
        while (++i < count && cells[i].row == cell.row)
            cell.value = value_combine(type, cell.value, cells[i].value);
        local_check(local, ARRAY_PUSH(&local->cells, cell));
    }
    assembly->cells.count = 0;
}

static void place_history(const struct assembly *assembly)
{
    size_t count = assembly->snapshot->nodes.count;
    def_id *paths = calloc(count + 1, sizeof *paths);
    if (!local_check(assembly->local, paths))
        return;
    for (size_t i = 0; i < count; i++)
        paths[i] = assembly->nodes[i].path;
    add_history(assembly->local, assembly->process, assembly->snapshot, paths);
    free(paths);
}

void add_call_paths(struct local_experiment *local, struct local_process *process, const struct snapshot *snapshot)
{
    struct assembly assembly = {local, process, snapshot, calloc(snapshot->nodes.count + 1, sizeof *assembly.nodes),
                                {0},   {0}};
    if (local_check(local, sampled_paths_begin(&assembly.sampled, local, process, snapshot) && assembly.nodes))
        mark_used(&assembly);
    for (size_t age = 0; age < snapshot->nodes_by_age.count && !local->definitions.failed; age++) {
        uint32_t index = snapshot->nodes_by_age.items[age];
        find_path(&assembly, &snapshot->nodes.items[index], &assembly.nodes[index]);
    }
    for (size_t thread = 0; thread < snapshot->locations.count && !local->definitions.failed; thread++) {
        struct span nodes = snapshot->locations.items[thread].nodes;
        for (size_t i = nodes.first; i < nodes.first + nodes.count; i++)
            if (assembly.nodes[i].is_used) {
                add_node(&assembly, &snapshot->nodes.items[i], &assembly.nodes[i]);
                sampled_cells(&assembly.sampled, (uint32_t)i, assembly.nodes[i].path, add_sampled, &assembly);
            }
        add_borrowed_paths(&assembly, nodes);
        keep_cells(&assembly, process->locations.items[thread].location);
    }
    if (!local->definitions.failed)
        add_estimates(local, process, snapshot);
    if (!local->definitions.failed)
        place_history(&assembly);
    sampled_paths_end(&assembly.sampled);
    free(assembly.cells.items);
    free(assembly.nodes);
}
