#include "estimates.h"

#include "helpers.h"
#include "region_names.h"
#include "sampled_code.h"
#include "sampled_paths.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fewer samples than this are taken as they are. */
enum { HITS_TO_WEIGH = 20 };

/* The samples that a module needs before its separate debug file is worth opening. */
enum { HITS_FOR_DEBUG_FILE = 100, PERCENT_FOR_DEBUG_FILE = 5 };

typedef uint64_t frame_amounts[AMOUNT_COUNT];

/* Samples tell where a thread was in the kernel, and the kernel's accounting how long in all, so the samples are scaled
 * to that total. Gives the amounts of each frame, or NULL without memory. */
static frame_amounts *new_frame_amounts(const struct snapshot *snapshot)
{
    frame_amounts *amounts = calloc(snapshot->frames.count + 1, sizeof *amounts);
    struct sums {
        double hits, all, in_kernel;
    } *threads = calloc(snapshot->locations.count, sizeof *threads);
    const struct snapshot_frame *frames = snapshot->frames.items;
    for (size_t i = 0; threads && i < snapshot->frames.count; i++) {
        if (frames[i].node == NO_ID)
            continue;
        struct sums *sums = &threads[snapshot->nodes.items[frames[i].node].location];
        sums->hits += (double)frames[i].hits;
        sums->all += (double)frames[i].nanoseconds;
        sums->in_kernel += (double)frames[i].in_kernel;
    }
    for (size_t i = 0; amounts && threads && i < snapshot->frames.count; i++) {
        double all = (double)frames[i].nanoseconds, system = fmin((double)frames[i].in_kernel, all),
               user = all - system;
        uint32_t thread = frames[i].node == NO_ID ? NO_ID : snapshot->nodes.items[frames[i].node].location;
        const struct snapshot_location *account = thread == NO_ID ? NULL : &snapshot->locations.items[thread];
        struct sums sums = account ? threads[thread] : (struct sums){0};
        if (account && sums.hits >= HITS_TO_WEIGH && sums.in_kernel > 0 && sums.in_kernel < sums.all && account->user) {
            double share = (double)account->system / ((double)account->user + (double)account->system);
            system *= share * sums.all / sums.in_kernel;
            user *= (1 - share) * sums.all / (sums.all - sums.in_kernel);
        }
        memcpy(amounts[i],
               (frame_amounts){(uint64_t)fmin(user, 0x1p62), (uint64_t)fmin(system, 0x1p62), frames[i].blocked,
                               frames[i].preempted, frames[i].faults, frames[i].hits},
               sizeof amounts[i]);
    }
    if (!threads)
        free(amounts);
    free(threads);
    return threads ? amounts : NULL;
}

struct estimating {
    struct local_experiment *local;
    struct local_process *process;
    const struct snapshot *snapshot;
    struct module_info *modules;      /* by one more than their number */
    ARRAY(struct estimate_def) chain; /* of one frame: its function, and those inlined into that */
    def_id innermost; /* the name of the last inlined one, also if the chain leaves it out; else NO_ID */
    bool is_generated;
};

/* With links followed, libblas.so.3 tells which BLAS it is. */
static def_id module_name(struct local_experiment *local, const struct snapshot *snapshot, uint32_t module)
{
    const char *path = module == NO_ID ? "" : snapshot->modules.items[module].path;
    char *resolved = *path == '/' ? realpath(path, NULL) : NULL;
    def_id name = local_text(local, resolved ? resolved : path);
    free(resolved);
    return name;
}

/* Whether to look up lines and inlined functions for the module's samples. */
static bool module_merits_source(const struct snapshot *snapshot, uint32_t module, struct symbols *symbols)
{
    uint64_t hits = 0, all = 0;
    if (!symbols || !symbols_debug_is_apart(symbols))
        return symbols;
    for (size_t i = 0; i < snapshot->frames.count; i++) {
        all += snapshot->frames.items[i].hits;
        hits += snapshot->frames.items[i].module == module ? snapshot->frames.items[i].hits : 0;
    }
    return hits >= HITS_FOR_DEBUG_FILE && hits * 100 >= all * PERCENT_FOR_DEBUG_FILE;
}

static const struct module_info *module_info_of(struct estimating *state, uint32_t module)
{
    struct module_info *info = &state->modules[(uint32_t)(module + 1)];
    if (!info->is_known) {
        struct symbols *symbols = symbols_for(state->local, state->snapshot, module);
        *info = (struct module_info){true, module_merits_source(state->snapshot, module, symbols), symbols,
                                     module_name(state->local, state->snapshot, module)};
    }
    return info;
}

/* A lambda's own name says nothing. */
static void add_inlined(void *data, const struct place *place)
{
    struct estimating *state = data;
    struct estimate_def entry = state->chain.items[0];
    bool is_installed = is_installed_header(place->file, string_at(&state->local->definitions, entry.file));
    state->innermost = local_text(state->local, place->name);
    entry.name = strcmp(place->name, "operator()") == 0
                     ? local_format(state->local, "lambda in %s", string_at(&state->local->definitions, entry.name))
                     : state->innermost;
    entry.file = local_text(state->local, place->file);
    entry.line = place->line;
    entry.form = ESTIMATE_INLINED;
    if (!is_installed && !place->is_generated)
        local_check(state->local, ARRAY_PUSH(&state->chain, entry));
}

static const struct snapshot_region *interpreted_function(const struct estimating *state,
                                                          const struct snapshot_frame *frame)
{
    return frame->region == NO_ID ? NULL : &state->snapshot->regions.items[frame->region];
}

/* Defines `entry` as the line of the innermost interpreted function at or above a frame. NO_ID if there is none. */
static def_id interpreted_line(struct estimating *state, const struct snapshot_frame *frame, struct estimate_def entry)
{
    struct local_experiment *local = state->local;
    while (frame->region == NO_ID && frame->caller != NO_ID)
        frame = &state->snapshot->frames.items[frame->caller];
    const struct snapshot_region *function = interpreted_function(state, frame);
    if (!function)
        return NO_ID;
    entry.name = local_text(local, function->name);
    entry.file = local_text(local, function->file);
    entry.module = local_text(local, INTERPRETED_MARK);
    entry.line = (uint32_t)frame->address;
    return define(&local->definitions, KIND_ESTIMATE, &entry);
}

static void find_chain(struct estimating *state, const struct snapshot_frame *frame)
{
    struct local_experiment *local = state->local;
    const struct module_info *module = module_info_of(state, frame->module);
    const struct snapshot_region *function = interpreted_function(state, frame);
    struct estimate_def entry = {.module = function ? local_text(local, INTERPRETED_MARK) : module->name};
    entry.name = frame->address || function ? frame_function(local, state->snapshot, frame, module->symbols)
                                            : local_text(local, "");
    struct place place = {.file = function ? function->file : "", .line = function ? function->line : 0};
    if (module->symbols)
        symbols_function(module->symbols, frame->address, module->with_source, &place);
    entry.file = local_text(local, place.file);
    entry.line = place.line;
    entry.form = frame->is_shown && !state->snapshot->process.unwinding && !place.is_generated ? ESTIMATE_CALLED
                                                                                               : ESTIMATE_WITHIN;
    state->is_generated = place.is_generated;
    state->chain.count = 0;
    state->innermost = NO_ID;
    if (local_check(local, ARRAY_PUSH(&state->chain, entry)) && module->with_source)
        symbols_inlined(module->symbols, frame->address, add_inlined, state);
}

static const struct estimate_def hot_line = {.callpath = ROOT_CALLPATH, .parent = NO_ID, .form = ESTIMATE_LINE};

/* The following take the chain of their frame. */

/* Where its own source is not at hand, native code counts towards the interpreted line that has called it. */
static def_id native_line(struct estimating *state, const struct snapshot_frame *frame)
{
    struct local_experiment *local = state->local;
    const struct module_info *module = module_info_of(state, frame->module);
    struct estimate_def entry = {
        ROOT_CALLPATH, NO_ID, state->chain.items[0].name, local_text(local, ""), module->name, 0, ESTIMATE_LINE};
    struct place place = {.file = ""};
    if (module->with_source)
        symbols_instruction(module->symbols, frame->address, &place);
    def_id calling = interpreted_line(state, frame, hot_line);
    if (calling != NO_ID && (!frame->is_shown || !place.line || access(place.file, F_OK) != 0)) {
        entry.parent = calling;
        return define(&local->definitions, KIND_ESTIMATE, &entry);
    }
    if (state->innermost != NO_ID) {
        entry.parent = define(&local->definitions, KIND_ESTIMATE, &entry);
        entry.name = state->innermost;
    }
    entry.file = local_text(local, place.file);
    entry.line = place.line;
    return define(&local->definitions, KIND_ESTIMATE, &entry);
}

static void add_line(struct estimating *state, uint32_t index)
{
    struct local_experiment *local = state->local;
    const struct snapshot_frame *frame = &state->snapshot->frames.items[index];
    state->process->frames.items[index].line =
        frame->region != NO_ID ? interpreted_line(state, frame, hot_line) : native_line(state, frame);
    struct estimate_cell cell = {state->process->frames.items[index].line,
                                 state->process->locations.items[0].location,
                                 {[AMOUNT_USER] = frame->nanoseconds, [AMOUNT_HITS] = frame->hits}};
    local_check(local, ARRAY_PUSH(&local->estimate_cells, cell));
}

static def_id define_chain(struct estimating *state, def_id path, def_id parent)
{
    for (size_t i = 0; i < state->chain.count; i++) {
        state->chain.items[i].callpath = path;
        state->chain.items[i].parent = parent;
        parent = define(&state->local->definitions, KIND_ESTIMATE, &state->chain.items[i]);
    }
    return parent;
}

/* A visit may be open in an inlined function: one with hooks, or one that holds a region. That function and those
 * around it have their place above the call path. Gives their number. */
static size_t hide_callers_of_host(struct estimating *state, def_id path)
{
    const struct definitions *definitions = &state->local->definitions;
    if (path == ROOT_CALLPATH)
        return 0;
    const struct region_def *host = region_at(definitions, callpath_at(definitions, path)->region);
    size_t hidden = 0;
    uint32_t nearest = 0;
    for (size_t i = 0; i < state->chain.count; i++) {
        const struct estimate_def *entry = &state->chain.items[i];
        bool may_hold = entry->file == host->file && entry->line > nearest && entry->line <= host->line;
        hidden = entry->name == host->name || may_hold ? i + 1 : hidden;
        nearest = entry->name == host->name ? UINT32_MAX : may_hold ? entry->line : nearest;
    }
    for (size_t i = 0; i < hidden; i++)
        state->chain.items[i].form = ESTIMATE_WITHIN;
    return hidden;
}

/* Notes that `path` is called at the chain's address. That tells its inlined callers only if the address lies in the
 * path above it, and not in a throttled function between the two. */
static void add_call(struct estimating *state, def_id path)
{
    struct definitions *definitions = &state->local->definitions;
    def_id above = callpath_at(definitions, path)->parent, no_text = local_text(state->local, "");
    if (above == NO_ID || above == ROOT_CALLPATH)
        return;
    const struct region_def *caller = region_at(definitions, callpath_at(definitions, above)->region);
    bool is_function = strcmp(string_at(definitions, caller->role), role_words[ROLE_FUNCTION]) == 0;
    bool is_above = state->chain.items[0].name == caller->name || state->is_generated;
    is_above |= hide_callers_of_host(state, above) && !is_function;
    def_id inlined = is_above && state->chain.count > 1 ? define_chain(state, path, NO_ID) : NO_ID;
    define(definitions, KIND_ESTIMATE,
           &(struct estimate_def){path, inlined, no_text, no_text, no_text, 0, ESTIMATE_CALL});
}

/* What a header wraps around a blocking call is part of that call. */
static def_id without_wrappers(const struct definitions *definitions, def_id estimate)
{
    for (const struct estimate_def *entry; (entry = estimate_at(definitions, estimate))->form == ESTIMATE_INLINED &&
                                           fnmatch("*.h*", basename(string_at(definitions, entry->file)), 0) == 0;)
        estimate = entry->parent;
    return estimate;
}

/* Under unwinding a frame's callers are call paths already. */
static def_id estimate_of(struct estimating *state, uint32_t index)
{
    const struct snapshot_frame *frame = &state->snapshot->frames.items[index];
    def_id path = state->process->frames.items[index].path;
    bool has_caller = frame->caller != NO_ID && !state->snapshot->process.unwinding;
    def_id estimate = has_caller ? state->process->frames.items[frame->caller].estimate : NO_ID;
    if (estimate != NO_ID && frame->blocked && !frame->is_shown)
        estimate = without_wrappers(&state->local->definitions, estimate);
    /* A hidden frame with a caller belongs to instr, to a runtime or to a call that blocks. */
    if (!frame->is_shown && frame->caller != NO_ID)
        state->chain.count = 1;
    if (!has_caller)
        hide_callers_of_host(state, path);
    def_id waiting =
        frame->blocked && !frame->is_shown
            ? interpreted_line(state, frame, (struct estimate_def){path, estimate, .form = ESTIMATE_WITHIN})
            : NO_ID;
    return define_chain(state, path, waiting != NO_ID ? waiting : estimate);
}

/* A function that is only ever a caller has no cell, but readers need to know its module. */
static void note_caller(struct estimating *state, uint32_t index)
{
    struct local_experiment *local = state->local;
    const struct local_frame *frame = &state->process->frames.items[index];
    if (frame->region == NO_ID || state->snapshot->frames.items[index].region != NO_ID)
        return;
    struct estimate_def entry = {.callpath = frame->path,
                                 .parent = NO_ID,
                                 .form = ESTIMATE_WITHIN,
                                 .name = region_at(&local->definitions, frame->region)->name};
    entry.file = local_text(local, "");
    entry.module = module_info_of(state, state->snapshot->frames.items[index].module)->name;
    define(&local->definitions, KIND_ESTIMATE, &entry);
}

static int by_place(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct estimate_cell, amounts));
}

static void sum_equal_cells(struct local_experiment *local, size_t first)
{
    struct estimate_cell *cells = local->estimate_cells.items;
    size_t count = local->estimate_cells.count, kept = first;
    if (count > first)
        qsort(cells + first, count - first, sizeof *cells, by_place);
    for (size_t i = first; i < count; i++) {
        if (kept == first || by_place(&cells[kept - 1], &cells[i]) != 0)
            cells[kept++] = cells[i];
        else
            for (enum amount amount = 0; amount < AMOUNT_COUNT; amount++)
                cells[kept - 1].amounts[amount] += cells[i].amounts[amount];
    }
    local->estimate_cells.count = kept;
}

static void add_frame(struct estimating *state, uint32_t index, const frame_amounts amounts)
{
    const struct snapshot_frame *frame = &state->snapshot->frames.items[index];
    bool has_path = state->process->frames.items[index].path != NO_ID;
    bool is_on_cpu = frame->hits || frame->nanoseconds;
    state->process->frames.items[index].estimate = NO_ID;
    if (frame->is_call_site || (!has_path && !is_on_cpu))
        return;
    if (state->snapshot->process.unwinding && !frame_has_amounts(frame)) {
        note_caller(state, index);
        return;
    }
    find_chain(state, frame);
    if (is_on_cpu && !state->local->definitions.failed)
        add_line(state, index);
    if (!has_path || state->local->definitions.failed)
        return;
    struct estimate_cell cell = {.estimate = state->process->frames.items[index].estimate = estimate_of(state, index)};
    cell.location = state->process->locations.items[state->snapshot->nodes.items[frame->node].location].location;
    memcpy(cell.amounts, amounts, sizeof cell.amounts);
    local_check(state->local, !frame_has_amounts(frame) || ARRAY_PUSH(&state->local->estimate_cells, cell));
}

/* The frame at which the function of this one's call path is called, or NULL if that path is not its own. Under
 * unwinding the place is that of a frame's caller, and unknown next to a visit. */
static const struct snapshot_frame *call_site_of(const struct estimating *state, uint32_t index)
{
    static const struct snapshot_frame unknown = {.module = NO_ID, .region = NO_ID};
    const struct snapshot *snapshot = state->snapshot;
    const struct snapshot_frame *frame = &snapshot->frames.items[index];
    const struct local_frame *placed = &state->process->frames.items[index];
    if (placed->path == NO_ID || frame->region != NO_ID)
        return NULL;
    if (!frame->is_call_site)
        return placed->region == NO_ID  ? NULL
               : frame->caller == NO_ID ? &unknown
                                        : &snapshot->frames.items[frame->caller];
    uint32_t called = snapshot->nodes.items[frame->node].region;
    def_id region = callpath_at(&state->local->definitions, placed->path)->region;
    return called != NO_ID && region != NO_ID && state->process->regions.items[called].region == region ? frame : NULL;
}

static void add_calls(struct estimating *state)
{
    for (uint32_t i = 0; i < state->snapshot->frames.count && !state->local->definitions.failed; i++) {
        const struct snapshot_frame *site = call_site_of(state, i);
        if (site)
            find_chain(state, site);
        if (site && !state->local->definitions.failed)
            add_call(state, state->process->frames.items[i].path);
    }
}

void add_estimates(struct local_experiment *local, struct local_process *process, const struct snapshot *snapshot)
{
    frame_amounts *amounts = new_frame_amounts(snapshot);
    struct estimating state = {.local = local, .process = process, .snapshot = snapshot};
    state.modules = calloc(snapshot->modules.count + 1, sizeof *state.modules);
    size_t first_cell = local->estimate_cells.count;
    bool has_memory = local_check(local, amounts && state.modules);
    for (uint32_t i = 0; has_memory && i < snapshot->frames.count && !local->definitions.failed; i++)
        add_frame(&state, i, amounts[i]);
    /* A run that was too short for any sample has no estimates at all. */
    if (local->estimate_cells.count > first_cell)
        add_calls(&state);
    if (!local->definitions.failed)
        add_sampled_code(local, process, snapshot, state.modules);
    sum_equal_cells(local, first_cell);
    free(amounts);
    free(state.modules);
    free(state.chain.items);
}
