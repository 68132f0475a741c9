#include "written_ranks.h"

#include "accelerators.h"
#include "code_read.h"
#include "estimates_read.h"
#include "history_read.h"
#include "manifest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* run.json rounds. */
#define SAME_SECONDS 1e-5

struct written_ranks {
    const json_t *run;
    struct cubex *profile;
    struct mapping ids; /* from the profile's to the local experiment's */
    def_id next_location;
};

static const json_t *process_in(const json_t *run, uint32_t rank)
{
    const json_t *entry_json = json_array_get(json_object_get(run, "processes"), rank);
    return json_integer_value(json_object_get(entry_json, "pid")) ? entry_json : NULL;
}

static double seconds_of(const json_t *entry_json)
{
    double seconds = json_number_value(json_object_get(entry_json, "seconds"));
    return seconds > 0 && seconds < 1e9 ? seconds : 0;
}

double snapshot_lead(const json_t *run, const struct snapshot *snapshot)
{
    double lead = (double)snapshot->process.nanoseconds / 1e9 - seconds_of(process_in(run, snapshot->process.rank));
    return fabs(lead) < SAME_SECONDS ? 0 : lead;
}

/* The profile has one root, named after the program, where a local experiment has the nameless ROOT_CALLPATH. */
static void take_definitions(struct written_ranks *written, struct local_experiment *local)
{
    static const enum kind kinds[] = {KIND_STRING, KIND_REGION, KIND_PARAMETER, KIND_CALLPATH, KIND_METRIC};
    const struct definitions *theirs = cubex_definitions(written->profile);
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        for (def_id id = 0; id < count_of(theirs, kinds[i]); id++) {
            bool is_root = kinds[i] == KIND_CALLPATH && callpath_at(theirs, id)->parent == NO_ID;
            def_id ours = kinds[i] == KIND_STRING ? local_text(local, string_at(theirs, id))
                          : is_root               ? ROOT_CALLPATH
                                    : define_copy(&local->definitions, theirs, kinds[i], id, &written->ids);
            local_check(local, ARRAY_PUSH(&written->ids.ids[kinds[i]], ours));
        }
    }
    for (def_id id = 0; id < count_of(theirs, KIND_LOCATION); id++)
        local_check(local, ARRAY_PUSH(&written->ids.ids[KIND_LOCATION], NO_ID));
    const json_t *notes = json_object_get(written->run, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            local_note(local, local_text(local, json_string_value(json_array_get(notes, i))));
}

static struct snapshot_process module_info_of(const json_t *run, uint32_t rank, char *cause, size_t capacity)
{
    const json_t *entry_json = process_in(run, rank);
    const char *status = run_text(entry_json, "status"), *why = strchr(status, '(');
    snprintf(cause, capacity, "%.*s", why ? (int)strcspn(why + 1, ")") : 0, why ? why + 1 : "");
    struct tm date = {0};
    strptime(run_text(run, "date"), "%Y-%m-%dT%H:%M:%SZ", &date);
    time_t start = timegm(&date);
    return (struct snapshot_process){.rank = rank,
                                     .ranks = (uint32_t)json_array_size(json_object_get(run, "processes")),
                                     .ending = why                                    ? ENDING_EARLY
                                               : strcmp(status, STATUS_COMPLETE) == 0 ? ENDING_CLEAN
                                                                                      : ENDING_NONE,
                                     .profiling = true,
                                     .nanoseconds = (uint64_t)(seconds_of(entry_json) * 1e9),
                                     .first_time = start > 0 ? (uint64_t)start * 1000000000 : 0,
                                     .host = run_text(entry_json, "host"),
                                     .cause = cause};
}

/* Locations are ordered by rank. */
static void take_threads(struct written_ranks *written, struct local_experiment *local, struct local_process *process)
{
    const struct definitions *theirs = cubex_definitions(written->profile);
    for (; written->next_location < written->ids.ids[KIND_LOCATION].count; written->next_location++) {
        const struct location_def *location = location_at(theirs, written->next_location);
        uint32_t rank = process_at(theirs, location->process)->rank;
        if (rank > process->header.rank)
            break;
        if (rank == process->header.rank)
            written->ids.ids[KIND_LOCATION].items[written->next_location] = local_add_location(
                local, process, location->type, mapped(&written->ids, KIND_STRING, location->name), 0, 0);
    }
    if (!process->locations.count)
        local_add_location(local, process, LOCATION_THREAD, NO_ID, 0, 0);
}

static bool add_rank(void *data, struct local_experiment *local, uint32_t rank, const struct snapshot *snapshot)
{
    struct written_ranks *written = data;
    if (!written->profile || !count_of(cubex_definitions(written->profile), KIND_CALLPATH) ||
        !process_in(written->run, rank) || (snapshot && snapshot_lead(written->run, snapshot) >= 0))
        return false;
    char cause[128];
    struct local_process *process = local_add_header(local, module_info_of(written->run, rank, cause, sizeof cause));
    if (!process)
        return false;
    if (!written->ids.ids[KIND_STRING].count)
        take_definitions(written, local);
    process->program = mapped(&written->ids, KIND_REGION, callpath_at(cubex_definitions(written->profile), 0)->region);
    const json_t *command = json_object_get(written->run, "command");
    for (size_t i = 0; json_is_string(json_array_get(command, i)); i++)
        local_check(local,
                    ARRAY_PUSH(&process->command, local_text(local, json_string_value(json_array_get(command, i)))));
    take_threads(written, local, process);
    define_streams(local, process, process_in(written->run, rank));
    local_check(local, (process->details = json_dumps(process_in(written->run, rank), JSON_REAL_PRECISION(12))));
    return true;
}

static void add_row(const struct written_ranks *written, struct local_experiment *local, def_id metric, def_id callpath,
                    const union value *values)
{
    struct row_def entry = {mapped(&written->ids, KIND_METRIC, metric), mapped(&written->ids, KIND_CALLPATH, callpath)};
    def_id row = define(&local->definitions, KIND_ROW, &entry);
    for (def_id id = 0; row != NO_ID && id < written->ids.ids[KIND_LOCATION].count; id++) {
        def_id location = mapped(&written->ids, KIND_LOCATION, id);
        if (location != NO_ID && values[id].count)
            local_check(local, ARRAY_PUSH(&local->cells, (struct cell){row, location, values[id]}));
    }
}

/* Damaged ones are left out, as a report would. */
static void add_written_estimates(struct written_ranks *written, struct local_experiment *local)
{
    struct estimates estimates;
    struct problem ignored;
    bool are_read = estimates_read(&estimates, written->profile, &ignored);
    for (size_t i = 0; are_read && i < estimates.entries.count; i++) {
        const struct estimate *given = &estimates.entries.items[i];
        struct estimate_def entry = {.callpath = mapped(&written->ids, KIND_CALLPATH, given->callpath),
                                     .parent = mapped(&written->ids, KIND_ESTIMATE, given->parent),
                                     .line = given->line,
                                     .form = given->form};
        entry.name = local_text(local, given->name);
        entry.file = local_text(local, given->file);
        entry.module = local_text(local, given->module);
        local_check(local,
                    ARRAY_PUSH(&written->ids.ids[KIND_ESTIMATE], define(&local->definitions, KIND_ESTIMATE, &entry)));
    }
    for (struct estimate_cell cell; are_read && estimates_next_cell(&estimates, &cell);) {
        cell.estimate = mapped(&written->ids, KIND_ESTIMATE, cell.estimate);
        cell.location = mapped(&written->ids, KIND_LOCATION, cell.location);
        local_check(local, cell.location == NO_ID || ARRAY_PUSH(&local->estimate_cells, cell));
    }
    if (are_read)
        code_read(&local->code, written->profile, (uint32_t)estimates.entries.count, &written->ids, &ignored);
    estimates_free(&estimates);
}

/* Processes and histories both come by rising rank. */
static void add_written_histories(const struct written_ranks *written, struct local_experiment *local)
{
    struct histories *histories = malloc(sizeof *histories);
    struct problem ignored;
    if (!local_check(local, histories))
        return;
    struct local_process *process = local->processes.items, *end = process + local->processes.count;
    for (bool is_open = histories_open(histories, written->profile, &ignored); is_open && histories_next(histories);) {
        while (process < end && process->header.rank < histories->rank)
            process++;
        /* Only a process that has come from a snapshot has regions. */
        if (process == end || process->header.rank != histories->rank || process->regions.count ||
            process->history.size)
            continue;
        for (size_t i = 0; i < histories->places.count; i++) {
            struct history_place place = histories->places.items[i];
            place.callpath = mapped(&written->ids, KIND_CALLPATH, place.callpath);
            place.estimate = mapped(&written->ids, KIND_ESTIMATE, place.estimate);
            local_check(local, ARRAY_PUSH(&process->history_places, place));
        }
        history_put(&process->history, &histories->history);
        local_check(local, !process->history.failed);
    }
    histories_free(histories);
    free(histories);
}

static bool add_values(struct written_ranks *written, struct local_experiment *local, struct problem *problem)
{
    union value *values = calloc(written->ids.ids[KIND_LOCATION].count + 1, sizeof *values);
    bool is_read = true;
    for (def_id metric = 0; local_check(local, values) && metric < written->ids.ids[KIND_METRIC].count; metric++)
        for (def_id callpath = 0; is_read && callpath < written->ids.ids[KIND_CALLPATH].count; callpath++)
            if (cubex_has_row(written->profile, metric, callpath) &&
                (is_read = cubex_read(written->profile, metric, callpath, values, problem)))
                add_row(written, local, metric, callpath, values);
    free(values);
    if (written->ids.ids[KIND_CALLPATH].count) {
        add_written_estimates(written, local);
        add_written_histories(written, local);
    }
    return is_read && (!local->definitions.failed || fail(problem, "out of memory"));
}

bool local_add_experiment(struct local_experiment *local, const struct experiment *experiment, struct problem *problem)
{
    struct written_ranks written = {.run = experiment->run, .profile = experiment->profile};
    struct local_hooks hooks = {add_rank, NULL, &written,
                                (uint32_t)json_array_size(json_object_get(written.run, "processes"))};
    bool added =
        local_add_directory(local, experiment->directory, &hooks, problem) && add_values(&written, local, problem);
    mapping_free(&written.ids);
    return added;
}
