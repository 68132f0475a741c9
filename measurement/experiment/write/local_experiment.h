/* A local experiment: the measurements of some of a job's processes, with their names looked up. At the end of an MPI
 * run each rank holds that of its own snapshot. A reader holds one with all the snapshots that it found.
 *
 * It starts zeroed. Snapshots are added by rising rank. Without memory `definitions.failed` is set. */
#pragma once

#include "estimates_format.h"
#include "machine_code.h"
#include "snapshot.h"

/* The metrics that every profile starts with. */
enum { METRIC_VISITS, METRIC_TIME, METRIC_SHORTEST, METRIC_LONGEST, BASIC_METRICS };

/* The call path of the program. It has no region, so that the different programs of one job share it. */
enum { ROOT_CALLPATH = 0 };

struct cell {
    def_id row, location;
    union value value;
};

void cells_sort_by_row(struct cell *cells, size_t count);

struct local_location {
    def_id location;
    uint64_t event_bytes, last_tick;
};

/* What a snapshot's region became. */
struct local_region {
    bool is_resolved;
    def_id region;    /* NO_ID if it is not shown */
    def_id parameter; /* variants only, as are the next three */
    def_id parameter_name;
    enum parameter_type value_type;
    union value value; /* a string's id, or the number */
};

struct local_handle {
    enum kind kind;
    def_id id;
};

struct local_frame {
    uint32_t caller;
    def_id region;   /* NO_ID if it is not shown */
    def_id path;     /* in which its samples count; NO_ID on a thread without a location */
    def_id line;     /* an estimate of that form; NO_ID if no sample fell here on a CPU */
    def_id estimate; /* of its innermost function, or NO_ID */
};

/* One process. The arrays translate the numbers in its snapshot and its raw events. */
struct local_process {
    struct snapshot_process header; /* without its strings */
    bool is_missing;                /* it left no snapshot */
    def_id id, program, cause, sampling_event;
    ARRAY(def_id) command;
    ARRAY(struct local_location) locations;
    ARRAY(struct local_region) regions;
    ARRAY(struct local_handle) handles;
    ARRAY(def_id) metrics;
    ARRAY(struct local_frame) frames;
    struct worker_events worker_events;
    struct writer history; /* encoded; empty without one */
    ARRAY(struct history_place) history_places;
    char *details; /* its object in run.json */
};

struct module_symbols {
    def_id path, build_id;
    struct symbols *symbols;
};

struct local_experiment {
    struct definitions definitions;
    ARRAY(struct cell) cells;
    ARRAY(struct estimate_cell) estimate_cells;
    struct machine_code code;
    ARRAY(struct local_process) processes;
    ARRAY(struct module_symbols) modules;
    const def_id *creator; /* a string, if the values are not of this release's measuring; else NULL */
    const char *directory; /* of the experiment, while its snapshots are added */
    bool is_alive;         /* some process of the job still runs */
    double writing_since;  /* by local_clock, if the job itself waits for the writing; else 0 */
};

double local_clock(void);

/* The basic metrics and the root call path. Adding a process does this too. */
void local_define_basics(struct local_experiment *local);

/* On failure the local experiment is as good as before, but lacks this process. Its workers come with it if there is a
 * `directory`. */
bool local_add_snapshot(struct local_experiment *local, const void *bytes, size_t size, struct problem *problem);

/* The process lasts until the next is added. NULL without memory. */
struct local_process *local_add_process(struct local_experiment *local, const struct snapshot *snapshot);

/* Callbacks for the reading of a directory. Any may be zero. */
struct local_hooks {
    /* May add a rank from another source, and then returns true. `snapshot` is NULL if the rank has none. */
    bool (*instead)(void *data, struct local_experiment *local, uint32_t rank, const struct snapshot *snapshot);
    void (*after_adding)(void *data, struct local_process *process, const struct snapshot *snapshot);
    void *data;
    uint32_t least_ranks;
};

/* All the snapshots of an experiment directory. A rank without a readable one becomes a missing process and a note. */
bool local_add_directory(struct local_experiment *local, const char *directory, const struct local_hooks *hooks,
                         struct problem *problem);

/* Fails with `lack`, and with the command that brings a job's snapshots together from its hosts' own disks. */
bool advise_gathering(struct problem *advice, const char *directory, const char *lack);

/* For a process that comes from another source than a snapshot. */
struct local_process *local_add_header(struct local_experiment *local, struct snapshot_process header);
def_id local_add_location(struct local_experiment *local, struct local_process *process, enum location_type type,
                          def_id name, uint64_t event_bytes, uint64_t last_tick);

void local_add_missing(struct local_experiment *local, uint32_t rank);
void local_free(struct local_experiment *local);

/* These clean the text first, and cut it to LONGEST_NAME. */
def_id local_text(struct local_experiment *local, const char *text);
__attribute__((format(printf, 2, 3))) def_id local_format(struct local_experiment *local, const char *format, ...);
void local_note(struct local_experiment *local, def_id text);

/* Records that memory ran out unless `succeeded`, and returns that. */
static inline bool local_check(struct local_experiment *local, bool succeeded)
{
    local->definitions.failed |= !succeeded;
    return succeeded;
}

/* The first process that is not missing. It speaks for the job where processes may differ, as in their command. */
const struct local_process *local_first_process(const struct local_experiment *local);
