/* Puts the functions that samples found into the profile's tree, under their callers. */
#include "stages.h"

#include "formatting.h"
#include "gaps.h"
#include "hash_table.h"
#include "paths.h"
#include "samples.h"

#include <string.h>

/* A function with fewer samples in the whole job stays part of its caller. */
#define LEAST_SAMPLED_SECONDS 0.025

struct tree_builder {
    struct profile *profile;
    const struct estimates *estimates;
    ARRAY(struct function) functions;
    struct definitions names;
    struct hash_table by_name, by_place; /* one more than a function's index */
    ARRAY(struct node) nodes;            /* the profile's paths come first */
    struct hash_table children;
};

struct node {
    def_id parent, function;
};

static struct key name_key(struct tree_builder *tree, const char *name, const char *file)
{
    def_id ids[] = {define_string(&tree->names, name), define_string(&tree->names, file)};
    require_memory(!tree->names.failed);
    return (struct key){ids[0], ids[1]};
}

static void index_function(struct tree_builder *tree, def_id index)
{
    const struct function *function = &tree->functions.items[index];
    table_put(&tree->by_place, name_key(tree, function->name, function->file), index + 1);
    table_put(&tree->by_name, name_key(tree, function->name, ""), index + 1);
}

/* The line table and a function's own entry may name different files, so the name is enough unless it is taken twice.
 */
static def_id function_of(struct tree_builder *tree, const struct estimate *estimate)
{
    const char *file = *estimate->file == '/' ? estimate->file : "";
    uintptr_t found = table_find(&tree->by_place, name_key(tree, estimate->name, file))->number;
    found = found ? found : table_find(&tree->by_name, name_key(tree, estimate->name, ""))->number;
    if (found)
        return (def_id)found - 1;
    PUSH(&tree->functions,
         (struct function){.name = estimate->name,
                           .role = "function",
                           .file = file,
                           .line = *file ? estimate->line : 0,
                           .module = estimate->module,
                           .is_sampled = true,
                           .is_interpreted = estimate->module && strcmp(estimate->module, INTERPRETED_MARK) == 0,
                           .is_inlined = estimate->form == ESTIMATE_INLINED,
                           .hottest_path = NO_ID});
    index_function(tree, (def_id)tree->functions.count - 1);
    return (def_id)tree->functions.count - 1;
}

/* Creating tasks and handing out iterations are not timed as regions, but are no computation either. */
static bool is_in_openmp_runtime(const struct tree_builder *tree, const struct estimate *estimate)
{
    const struct path *host = &tree->profile->paths[estimate->callpath];
    const char *file = basename(estimate->module);
    return host->activity == ACTIVITY_COMPUTATION && is_threaded(host) &&
           (is_runtime_file(GAP_OPENMP, file) || starts_with(file, "libinstr-openmp."));
}

static def_id openmp_runtime(struct tree_builder *tree)
{
    def_id index = function_of(tree, &(struct estimate){.name = "[OpenMP runtime]", .file = ""});
    tree->functions.items[index].activity = ACTIVITY_OPENMP_MANAGEMENT;
    return index;
}

/* Reading the clock counts as the caller's time, and a library's nameless inner functions are part of its named ones.
 */
static bool has_row(const struct tree_builder *tree, const struct estimate *estimate)
{
    const struct estimate *caller =
        estimate->parent == NO_ID ? NULL : &tree->estimates->entries.items[estimate->parent];
    const char *module = source_text(estimate->module, 0);
    bool is_nameless = strstr(estimate->name, "+0x");
    bool reads_clock = starts_with(module, "linux-vdso") ||
                       (starts_with(module, "libc.") &&
                        (strstr(estimate->name, "clock_gettime") || strstr(estimate->name, "gettimeofday") ||
                         strcmp(estimate->name, "clock") == 0));
    return estimate->form != ESTIMATE_WITHIN &&
           tree->profile->paths[estimate->callpath].activity == ACTIVITY_COMPUTATION && !reads_clock &&
           !is_own_library(module) && !starts_with(estimate->name, "instr_probe_") &&
           !(is_nameless && caller && caller->module == estimate->module && caller->form == ESTIMATE_CALLED);
}

/* Recursion goes back to the function's first node. */
static def_id child_of(struct tree_builder *tree, def_id host, def_id parent, def_id function)
{
    for (def_id node = parent;; node = tree->nodes.items[node].parent) {
        if (tree->nodes.items[node].function == function)
            return node;
        if (node == host)
            break;
    }
    struct key key = {parent, function};
    struct slot *slot = table_find(&tree->children, key);
    if (!slot->number) {
        PUSH(&tree->nodes, (struct node){parent, function});
        table_fill(&tree->children, slot, key, tree->nodes.count);
    }
    return (def_id)slot->number - 1;
}

/* Inlined functions around a call, from the outermost. */
enum { MOST_INLINED_CALLERS = 32 };
struct inlined_callers {
    def_id functions[MOST_INLINED_CALLERS];
    size_t count;
};

static void find_inlined_callers(struct tree_builder *tree, def_id estimate, struct inlined_callers *callers)
{
    if (estimate == NO_ID)
        return;
    const struct estimate *caller = &tree->estimates->entries.items[estimate];
    find_inlined_callers(tree, caller->parent, callers);
    if (caller->form == ESTIMATE_INLINED && callers->count < MOST_INLINED_CALLERS)
        callers->functions[callers->count++] = function_of(tree, caller);
}

/* Of each path: one of its calls, and how many of that one's inlined callers all the others share. */
struct shared_callers {
    const struct estimate *call;
    size_t count;
};

static struct shared_callers *new_shared_callers(struct tree_builder *tree)
{
    struct shared_callers *all = NEW(struct shared_callers, tree->profile->path_count);
    for (size_t i = 0; i < tree->estimates->entries.count; i++) {
        const struct estimate *call = &tree->estimates->entries.items[i];
        const struct path *path = &tree->profile->paths[call->callpath];
        if (call->form != ESTIMATE_CALL || path->parent == NO_ID || path->activity != ACTIVITY_COMPUTATION ||
            !has_role(path, "function"))
            continue;
        struct shared_callers *shared = &all[call->callpath];
        if (!shared->call)
            *shared = (struct shared_callers){call, MOST_INLINED_CALLERS};
        struct inlined_callers first = {0}, own = {0};
        find_inlined_callers(tree, shared->call->parent, &first);
        find_inlined_callers(tree, call->parent, &own);
        size_t same = 0;
        while (same < shared->count && same < own.count && first.functions[same] == own.functions[same])
            same++;
        shared->count = same;
    }
    return all;
}

/* A path has no time for each of its calls, so it goes only below the inlined callers that they all share. It stays
 * above one that is measured there as well. */
static void move_below_inlined_callers(struct tree_builder *tree)
{
    const struct profile *profile = tree->profile;
    SCOPED struct shared_callers *shared = new_shared_callers(tree);
    FOR_PATHS(id, profile) {
        if (!shared[id].count)
            continue;
        struct inlined_callers callers = {0};
        find_inlined_callers(tree, shared[id].call->parent, &callers);
        def_id above = profile->paths[id].parent, parent = above;
        for (size_t i = 0; i < shared[id].count; i++) {
            def_id child = child_of(tree, above, parent, callers.functions[i]);
            if (child < profile->path_count)
                break;
            parent = child;
        }
        tree->nodes.items[id].parent = parent;
    }
    /* Samples of a function that was throttled since, or is just being entered, join its path. */
    FOR_PATHS(id, profile) {
        const struct node *node = &tree->nodes.items[id];
        if (shared[id].count && callpath_at(profile->definitions, id)->parameter == NO_ID) {
            table_put(&tree->children, (struct key){node->parent, node->function}, id + 1);
        }
    }
}

/* Gives each estimate's seconds with those below it, on all threads. */
static double *new_totals(struct profile *profile, struct estimates *estimates)
{
    double *totals = NEW(double, estimates->entries.count);
    profile->line_samples = LASTING(struct line_samples, estimates->entries.count);
    SCOPED uint32_t *threads = NEW(uint32_t, estimates->locations);
    for (uint32_t i = 0; i < profile->thread_count; i++)
        threads[profile->threads[i].column] = i + 1;
    for (struct estimate_cell cell; estimates_next_cell(estimates, &cell);) {
        struct sample sample = {.leaf = &estimates->entries.items[cell.estimate], .thread = threads[cell.location] - 1};
        for (enum amount amount = 0; amount < AMOUNT_COUNT; amount++)
            sample.amounts[amount] = (double)cell.amounts[amount] / ((int)amount < TIME_AMOUNTS ? 1e9 : 1);
        if (sample.leaf->form != ESTIMATE_LINE) {
            totals[cell.estimate] += sample_seconds(&sample);
            if (threads[cell.location])
                PUSH(&profile->samples, sample);
            continue;
        }
        struct line_samples *line = &profile->line_samples[cell.estimate];
        line->job_seconds += sample_cpu_seconds(&sample);
        line->seconds += threads[cell.location] ? sample_cpu_seconds(&sample) : 0;
        line->hits += threads[cell.location] ? sample.amounts[AMOUNT_HITS] : 0;
    }
    for (size_t i = estimates->entries.count; i--;)
        if (estimates->entries.items[i].parent != NO_ID)
            totals[estimates->entries.items[i].parent] += totals[i];
    return totals;
}

/* Gives the node of each estimate. */
static def_id *new_places(struct tree_builder *tree, const double *totals)
{
    size_t count = tree->estimates->entries.count;
    const struct estimate *entries = tree->estimates->entries.items;
    def_id *functions = NEW(def_id, count), *places = NEW(def_id, count);
    SCOPED double *seconds = NEW(double, tree->functions.count + count);
    for (size_t i = 0; i < count; i++) {
        functions[i] = totals[i] <= 0                            ? NO_ID
                       : is_in_openmp_runtime(tree, &entries[i]) ? openmp_runtime(tree)
                       : has_row(tree, &entries[i])              ? function_of(tree, &entries[i])
                                                                 : NO_ID;
        if (functions[i] != NO_ID)
            seconds[functions[i]] += totals[i];
    }
    for (size_t i = 0; i < count; i++) {
        places[i] = entries[i].parent == NO_ID ? entries[i].callpath : places[entries[i].parent];
        /* The probe of a measured function runs before its visit begins, or after that has ended. */
        if (places[i] < tree->profile->path_count && is_own_library(entries[i].module))
            places[i] = entries[i].callpath;
        if (functions[i] != NO_ID &&
            (seconds[functions[i]] >= LEAST_SAMPLED_SECONDS || tree->functions.items[functions[i]].is_throttled ||
             table_find(&tree->children, (struct key){places[i], functions[i]})->number > tree->profile->path_count))
            places[i] = child_of(tree, entries[i].callpath, places[i], functions[i]);
    }
    free(functions);
    return places;
}

/* The nodes with each parent before its children. That is their own order, but for inlined callers. */
static def_id *new_order(const struct tree_builder *tree)
{
    const struct node *nodes = tree->nodes.items;
    def_id *order = NEW(def_id, tree->nodes.count);
    SCOPED bool *is_listed = NEW(bool, tree->nodes.count);
    for (def_id i = 0, count = 0; i < tree->nodes.count; i++) {
        while (!is_listed[i]) {
            def_id first = i;
            while (nodes[first].parent != NO_ID && !is_listed[nodes[first].parent])
                first = nodes[first].parent;
            is_listed[order[count++] = first] = true;
        }
    }
    return order;
}

/* Numbers the nodes in pre-order, and makes the paths of them. Gives their ids. */
static def_id *new_ids(struct tree_builder *tree)
{
    struct profile *profile = tree->profile;
    const struct node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count;
    def_id *ids = NEW(def_id, count), *sizes = NEW(def_id, count), *next = NEW(def_id, count), next_root = 0;
    SCOPED def_id *order = new_order(tree);
    for (const def_id *node = order + count; node-- > order;) {
        sizes[*node]++;
        if (nodes[*node].parent != NO_ID)
            sizes[nodes[*node].parent] += sizes[*node];
    }
    struct path *paths = LASTING(struct path, count);
    for (size_t listed = 0; listed < count; listed++) {
        def_id i = order[listed], parent = nodes[i].parent, *free_id = parent == NO_ID ? &next_root : &next[parent];
        ids[i] = *free_id;
        *free_id += sizes[i];
        next[i] = ids[i] + 1;
        struct function *function = &tree->functions.items[nodes[i].function];
        struct path *path = &paths[ids[i]];
        if (i < profile->path_count) {
            *path = profile->paths[i];
            path->team = path->team == NO_ID ? NO_ID : ids[path->team];
            for (def_id above = parent; above != profile->paths[i].parent; above = nodes[above].parent)
                paths[ids[above]].is_inlined_caller = true;
        } else {
            *path = paths[ids[parent]];
            path->stored = NO_ID;
            path->activity = function->activity;
            path->name = function->name;
            path->is_inlined_caller = false;
        }
        path->function = function;
        path->parent = parent == NO_ID ? NO_ID : ids[parent];
        path->depth = parent == NO_ID ? 0 : paths[path->parent].depth + 1;
        path->end = ids[i] + sizes[i];
        path->is_folded = false;
    }
    profile->paths = paths;
    profile->path_count = (uint32_t)count;
    profile->functions = keep(tree->functions.items);
    profile->function_count = (uint32_t)tree->functions.count;
    FREE_ALL(sizes, next);
    return ids;
}

static void take_profile(struct tree_builder *tree)
{
    const struct profile *profile = tree->profile;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        PUSH(&tree->functions, profile->functions[i]);
        if (profile->functions[i].activity == ACTIVITY_COMPUTATION &&
            strcmp(profile->functions[i].role, "function") == 0)
            index_function(tree, i);
    }
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        struct node node = {path->parent, (def_id)(path->function - profile->functions)};
        PUSH(&tree->nodes, node);
        if (callpath_at(profile->definitions, id)->parameter == NO_ID)
            table_put(&tree->children, (struct key){node.parent, node.function}, id + 1);
    }
}

/* Under unwinding the profile gives the functions on the stack only their CPU time. The rest of a sample's time is
 * still with the visit around them. */
static void fetch_time_off_cpu(struct profile *profile)
{
    for (size_t i = 0, count = profile->samples.count; i < count; i++) {
        struct sample *sample = &profile->samples.items[i],
                      rest = {sample->leaf, sample->path, sample->host, sample->thread, {0}, {0}};
        for (const struct path *host;
             (host = &profile->paths[rest.host])->parent != NO_ID &&
             (host->function->is_sampled || host->function->is_partly_sampled || host->stored == NO_ID ||
              (host->function->is_throttled && host->activity == ACTIVITY_MPI));)
            rest.host = host->parent;
        if (rest.host == sample->host)
            continue;
        for (enum amount amount = AMOUNT_BLOCKED; amount <= AMOUNT_PREEMPTED; amount++) {
            rest.amounts[amount] = sample->amounts[amount];
            sample->amounts[amount] = 0;
        }
        if (sample_seconds(&rest) > 0)
            PUSH(&profile->samples, rest);
    }
}

/* The profile does not say where the functions lie that unwinding found. */
static void note_modules(struct profile *profile)
{
    for (size_t i = 0; i < profile->estimates->entries.count; i++) {
        const struct estimate *estimate = &profile->estimates->entries.items[i];
        struct function *function = profile->paths[estimate->callpath].function;
        function->is_partly_sampled = function->is_interpreted && function->is_throttled;
        if (function->is_sampled && !function->module && strcmp(function->name, estimate->name) == 0)
            function->module = estimate->module;
    }
}

void insert_estimates(struct profile *profile)
{
    struct estimates *estimates = LASTING(struct estimates, 1);
    struct problem problem;
    if (!estimates_read(estimates, profile->cubex, &problem))
        profile->samples_problem = text_of("Samples are left out: %s", problem.text);
    if (profile->samples_problem || !estimates->entries.count) {
        estimates_free(estimates);
        return;
    }
    PUSH(&estimates->entries,
         (struct estimate){.parent = NO_ID, .form = ESTIMATE_WITHIN, .name = "", .file = "", .module = ""});
    profile->estimates = estimates;
    profile->unsampled = &estimates->entries.items[estimates->entries.count - 1];
    note_modules(profile);
    struct tree_builder tree = {.profile = profile, .estimates = estimates};
    take_profile(&tree);
    move_below_inlined_callers(&tree);
    SCOPED double *totals = new_totals(profile, estimates);
    SCOPED def_id *places = new_places(&tree, totals), *ids = new_ids(&tree);
    for (struct sample *sample = profile->samples.items; sample < profile->samples.items + profile->samples.count;
         sample++) {
        sample->host = ids[sample->leaf->callpath];
        sample->path = ids[places[sample->leaf - estimates->entries.items]];
    }
    fetch_time_off_cpu(profile);
    FREE_ALL(tree.by_name.slots, tree.by_place.slots, tree.children.slots, tree.nodes.items);
    definitions_free(&tree.names);
}
