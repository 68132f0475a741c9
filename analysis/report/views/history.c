/* The tables of the view `history`. */
#include "history_view.h"

#include "formatting.h"
#include "phases.h"
#include "run_notes.h"
#include "views.h"

enum { FUNCTIONS_IN_FULL = 20, RANKS_IN_FULL = 64 };

struct time_range selected_range(const struct profile *profile)
{
    return (struct time_range){profile->selection->from,
                               profile->selection->to > 0 ? profile->selection->to : INFINITY};
}

static bool is_in_range(const struct profile *profile, const struct interval *interval)
{
    struct time_range range = selected_range(profile);
    return part_between(interval, range.from, range.to) > 0;
}

void function_series(const struct profile *profile, const struct function *function,
                     double seconds[MOST_REPORTED_INTERVALS])
{
    const struct intervals *intervals = intervals_of(profile);
    memset(seconds, 0, MOST_REPORTED_INTERVALS * sizeof *seconds);
    FOR_PATHS(id, profile)
        if (profile->paths[id].function == function && is_in_history(&profile->paths[id]) && intervals->of_paths[id])
            for (uint32_t i = 0; i < intervals->count; i++)
                seconds[i] += intervals->of_paths[id][i].seconds;
}

static double *new_function_seconds(const struct profile *profile, struct time_range range)
{
    SCOPED double *of_paths = new_seconds_between(profile, range.from, range.to);
    double *seconds = NEW(double, profile->function_count);
    FOR_PATHS(id, profile)
        seconds[profile->paths[id].function - profile->functions] +=
            is_in_history(&profile->paths[id]) ? of_paths[id] : 0;
    return seconds;
}

def_id *new_function_order(const struct profile *profile, struct time_range range)
{
    SCOPED double *seconds = new_function_seconds(profile, range);
    SCOPED size_t *order = falling_order(seconds, profile->function_count);
    def_id *ids = NEW(def_id, profile->function_count + 1), count = 0;
    for (; count < profile->function_count && seconds[order[count]] > 0; count++)
        ids[count] = (def_id)order[count];
    ids[count] = NO_ID;
    return ids;
}

#define TIME_COLUMNS                            \
    {"start_seconds", "From", CELL_SECONDS, 0}, \
    {                                           \
        "end_seconds", "To", CELL_SECONDS, 0    \
    }
#define SHARE_COLUMN(name, key, word) \
    {key "_seconds", word, CELL_SECONDS, SHARE_##name == SHARE_COMPUTATION ? 0 : IF_ANY},
#define SHARE_CELL(name, key, word) NUMBER(each->shares[SHARE_##name]),

static struct cell memory_cell(double bytes)
{
    return NUMBER(bytes > 0 ? bytes : NAN);
}

/* The kernel also counts the program's messages, and MPI's own files. */
bool is_worth_a_chart(const struct profile *profile, enum byte_count count)
{
    const struct intervals *intervals = intervals_of(profile);
    double bytes = 0, least = count >= IO_BYTES_READ && intervals->has_storage_bytes ? 1 << 20 : 0;
    for (uint32_t i = 0; i < intervals->count; i++)
        bytes += intervals->items[i].bytes[count];
    return bytes > least * profile->rank_count;
}

const char *history_note(const struct profile *profile)
{
    struct steps steps = phases_of(profile).steps;
    return text_of(
        "Sums over the threads and ranks.%s%s%s",
        steps.count ? text_of(" A step is from one call of %s to the next.", profile->paths[steps.marks->path].brief)
                    : "",
        !is_complete(&profile->experiment) && profile->rank_count > 1 ? " Each rank ends with its last snapshot." : "",
        (is_worth_a_chart(profile, IO_BYTES_READ) || is_worth_a_chart(profile, IO_BYTES_WRITTEN)) &&
                intervals_of(profile)->has_storage_bytes
            ? " Bytes read and written are the kernel's, of storage: reads from its cache are not among them. --io "
              "counts every call."
            : "");
}

static void add_intervals(const struct profile *profile, const struct intervals *intervals, struct tables *tables)
{
    static const struct column columns[] = {
        TIME_COLUMNS,
        SHARES(SHARE_COLUMN){"uncounted_seconds", "uncounted", CELL_SECONDS, IF_ANY | OPTIONAL},
        {"step_seconds", "A step", CELL_SECONDS, 0},
        {"memory_bytes", "Memory", CELL_BYTES, 0},
        {"most_memory_bytes", NULL, CELL_BYTES, FOR_SCRIPTS},
        {"mpi_bytes_sent", "Sent", CELL_BYTES, IF_ANY | OPTIONAL},
        {"mpi_bytes_received", "Received", CELL_BYTES, IF_ANY | OPTIONAL},
        {"io_bytes_read", "Read", CELL_BYTES, IF_ANY | OPTIONAL},
        {"io_bytes_written", "Written", CELL_BYTES, IF_ANY | OPTIONAL},
    };
    struct view_table *table = ADD_TABLE(tables, "intervals", "Intervals", columns);
    struct steps steps = phases_of(profile).steps;
    table->note = history_note(profile);
    for (const struct interval *each = intervals->items; each < intervals->items + intervals->count; each++)
        if (is_in_range(profile, each))
            ADD_ROW(table, NUMBER(each->start), NUMBER(each->end), SHARES(SHARE_CELL) NUMBER(each->shares[SHARE_NONE]),
                    NUMBER(step_seconds_in(steps, each)), memory_cell(each->memory), memory_cell(each->most_memory),
                    NUMBER(each->bytes[MPI_BYTES_SENT]), NUMBER(each->bytes[MPI_BYTES_RECEIVED]),
                    NUMBER(each->bytes[IO_BYTES_READ]), NUMBER(each->bytes[IO_BYTES_WRITTEN]));
}

static struct cell figure_cell(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) ? TEXT(text_of("%s", json_string_value(value)))
                                 : NUMBER(json_is_number(value) ? json_number_value(value) : NAN);
}

static void add_phases(const struct profile *profile, struct tables *tables)
{
    static const struct column columns[] = {
        {"phase", "Phase", CELL_TEXT, 0},
        TIME_COLUMNS,
        {"seconds", "Time", CELL_SECONDS, OPTIONAL},
        {"percent", "Share", CELL_PERCENT, 0},
        {"parallel_efficiency", "Efficiency", CELL_NUMBER, OPTIONAL},
        {"function", "Mostly in", CELL_TEXT, 0},
        {"steps", "Steps", CELL_COUNT, 0},
        {"step_seconds", "A step", CELL_SECONDS, 0},
        {"step_function", "Counted by", CELL_TEXT, OPTIONAL},
    };
    struct view_table *table = ADD_TABLE(tables, "phases", "Phases", columns);
    json_auto_t *phases = new_phase_figures(profile);
    const char *key;
    json_t *phase;
    json_object_foreach(phases, key, phase) {
        struct cell cells[LENGTH(columns)] = {NAME(text_of("%s", key), strcmp(key, "set_up") == 0 ? "set-up" : NULL)};
        for (size_t i = 1; i < LENGTH(columns); i++)
            cells[i] = figure_cell(phase, columns[i].key);
        if (json_is_object(phase))
            add_row(table, cells);
    }
}

static void add_function_totals(const struct profile *profile, const def_id *order, struct tables *tables)
{
    static const struct column columns[] = {
        {"self_seconds", "Self", CELL_SECONDS, ESTIMATED},
        {"percent", "Share", CELL_PERCENT, ESTIMATED},
        [HISTORY_FUNCTION_COLUMN] = {"function", "Function", CELL_TEXT, 0},
    };
    struct view_table *table = ADD_TABLE(tables, "functions", "Functions", columns);
    SCOPED double *seconds = new_function_seconds(profile, selected_range(profile));
    double all = 0;
    for (const def_id *id = order; *id != NO_ID; id++)
        all += seconds[*id];
    for (const def_id *id = order; *id != NO_ID; id++)
        ADD_ROW(table, NUMBER(seconds[*id]), PERCENT(seconds[*id] / all),
                NAME(profile->functions[*id].name, profile->functions[*id].brief));
}

static void add_function_intervals(const struct profile *profile, const struct intervals *intervals,
                                   const def_id *order, struct tables *tables)
{
    static const struct column columns[] = {
        TIME_COLUMNS, {"self_seconds", "Self", CELL_SECONDS, ESTIMATED}, {"function", "Function", CELL_TEXT, 0}};
    struct view_table *table = ADD_TABLE(tables, "function_intervals", "The hottest functions by interval", columns);
    for (const def_id *id = order; *id != NO_ID && id < order + FUNCTIONS_IN_FULL; id++) {
        const struct function *function = &profile->functions[*id];
        double seconds[MOST_REPORTED_INTERVALS];
        function_series(profile, function, seconds);
        for (uint32_t i = 0; i < intervals->count; i++)
            if (is_in_range(profile, &intervals->items[i]))
                ADD_ROW(table, NUMBER(intervals->items[i].start), NUMBER(intervals->items[i].end), NUMBER(seconds[i]),
                        NAME(function->name, function->brief));
    }
}

static void add_rank_intervals(const struct profile *profile, const struct intervals *intervals, struct tables *tables)
{
    static const struct column columns[] = {{"rank", "Rank", CELL_INDEX, 0},
                                            TIME_COLUMNS,
                                            {"outside_mpi_seconds", "Outside MPI", CELL_SECONDS, 0},
                                            {"mpi_seconds", "MPI", CELL_SECONDS, IF_ANY},
                                            {"memory_bytes", "Memory", CELL_BYTES, 0}};
    struct view_table *table = ADD_TABLE(tables, "rank_intervals", "Ranks by interval", columns);
    table->note =
        text_of("Times are those of the primary thread.%s",
                profile->rank_count > RANKS_IN_FULL ? " These are the first ranks; --ranks chooses others." : "");
    for (uint32_t rank = 0; rank < profile->rank_count && rank < RANKS_IN_FULL; rank++) {
        for (uint32_t i = 0; i < intervals->count; i++) {
            const struct rank_interval *own = &row_of_rank(intervals, rank)[i];
            if (is_in_range(profile, &intervals->items[i]))
                ADD_ROW(table, NUMBER(profile->ranks[rank].number), NUMBER(intervals->items[i].start),
                        NUMBER(intervals->items[i].end), NUMBER(larger(0, own->counted - own->mpi)), NUMBER(own->mpi),
                        memory_cell(own->memory));
        }
    }
}

const char *history_gap(const struct profile *profile)
{
    const struct intervals *intervals = intervals_of(profile);
    if (!intervals->count)
        return intervals->problem ? intervals->problem
                                  : "The profile holds no history: it is another tool's, or of an earlier release.";
    double end = intervals->items[intervals->count - 1].end;
    if (profile->selection->from >= end)
        return text_of("The run ends at %s, before --from.", seconds_text(end));
    return intervals->count == 1 && end > 1 ? "The run has one interval, as no background thread took readings. "
                                              "INSTR_SNAPSHOTS=false turns that thread off."
                                            : NULL;
}

void history_view(const struct profile *profile, const struct view_options *options, struct tables *tables)
{
    (void)options;
    const struct intervals *intervals = intervals_of(profile);
    SCOPED def_id *order = new_function_order(profile, selected_range(profile));
    add_intervals(profile, intervals, tables);
    add_phases(profile, tables);
    add_function_totals(profile, order, tables);
    add_function_intervals(profile, intervals, order, tables);
    add_rank_intervals(profile, intervals, tables);
    tables->missing = history_gap(profile);
}
