/* A snapshot, decoded and checked: every reference in it is valid. Its strings point into the bytes that it was read
 * from, and may hold anything. References to what is absent are NO_ID. */
#pragma once

#include "definitions.h"
#include "history.h"
#include "problem.h"
#include "snapshot_format.h"
#include "worker_events.h"

#include <string.h>

struct snapshot_process {
    uint32_t rank, ranks, pid;
    enum ending ending;
    bool profiling, tracing, unwinding, is_preloaded;
    uint64_t sampling_period; /* 0 without samples */
    uint64_t first_tick, last_tick, nanoseconds;
    uint64_t first_time, last_time; /* nanoseconds since 1970, by rank 0's clock */
    const char *host, *cause;
};

struct snapshot_detail {
    enum detail_type type;
    uint64_t number;
    const char *name, *bytes;
    size_t size;
};

struct snapshot_location {
    enum location_type type;
    const char *name; /* unless it is a thread */
    enum paradigm paradigm;
    uint64_t event_start, event_bytes; /* where its raw events start and end */
    uint64_t last_tick;                /* at which its open visits count as ending */
    bool is_idle, is_waiting;
    int32_t peer, tag;
    uint64_t user, system; /* nanoseconds, up to its last sample */
    struct span open, nodes;
    struct snapshot_detail cpus; /* of a worker that has been added to its rank */
};

struct snapshot_open {
    uint32_t node;
    uint64_t start, visits;
};

/* Nodes refer to each other by their place in `nodes`. Open visits are counted in. */
struct snapshot_node {
    uint32_t id, location, parent, origin, region, flags;
    uint32_t caller; /* a frame */
    uint64_t visits, ticks, shortest, longest;
    struct span values;
};

struct snapshot_value {
    uint32_t metric;
    union value value;
};

struct snapshot_region {
    enum region_form form;
    enum paradigm paradigm;
    enum role role;
    uint32_t flags, line, module, base;
    uint64_t address;
    enum parameter_type value_type;
    bool is_dropped, is_unused;
    const char *name, *file, *value;
};

struct snapshot_module {
    const char *path, *build_id;
    size_t build_id_size;
};

struct snapshot_metric {
    enum value_type type;
    const char *name, *unit, *description;
};

static inline bool counts_ticks(const struct snapshot_metric *metric)
{
    return metric->type == VALUE_UNSIGNED && strcmp(metric->unit, UNIT_TICKS) == 0;
}

enum { TALLY_COLUMNS = TALLY_KEYS + TALLY_SUMS };

struct snapshot_tally {
    const char *name;
    struct {
        enum column_type type;
        const char *name;
    } columns[TALLY_COLUMNS];
};

/* A column that names a region or code holds one more than the region's number, or 0. */
struct snapshot_tally_row {
    uint64_t tally, columns[TALLY_COLUMNS];
};

struct snapshot_handle {
    enum handle_type type;
    enum paradigm paradigm;
    uint64_t key;
    uint32_t parent, group, remote_group;
    const char *name, *members;
    size_t members_size;
};

/* Its node is an index into `nodes`, and its caller an earlier frame. */
struct snapshot_frame {
    uint32_t node, caller, module;
    uint32_t region; /* of an interpreted function, whose line is the address; else NO_ID */
    bool is_shown, is_call_site;
    uint64_t address, hits, nanoseconds;
    uint64_t in_kernel, blocked, preempted, faults;
    uint64_t device_idle;
};

static inline bool frame_has_amounts(const struct snapshot_frame *frame)
{
    return frame->hits || frame->nanoseconds || frame->blocked || frame->preempted;
}

/* Of the workers whose first thread had one location. */
struct worker_totals {
    uint32_t location, processes;
    uint32_t pid; /* of the last */
    bool is_fork_server;
    enum ending ending; /* of the last that did not end cleanly, as is the cause */
    const char *cause;
    uint64_t first_tick, last_tick, cpu_microseconds, preempted_microseconds, peak_bytes;
};

struct snapshot {
    size_t size; /* of its bytes */
    struct snapshot_process process;
    const char *sampling_event;
    ARRAY(struct snapshot_frame) frames;
    ARRAY(struct snapshot_location) locations;
    ARRAY(struct snapshot_open) open;
    ARRAY(struct snapshot_node) nodes;
    ARRAY(uint32_t) nodes_by_age; /* parents and origins come first */
    ARRAY(struct snapshot_value) values;
    ARRAY(struct snapshot_region) regions;
    ARRAY(struct snapshot_module) modules;
    ARRAY(struct snapshot_metric) metrics;
    ARRAY(struct snapshot_tally) tallies;
    ARRAY(struct snapshot_tally_row) tally_rows;
    ARRAY(struct snapshot_handle) handles;
    ARRAY(struct snapshot_detail) details;
    ARRAY(const char *) notes, arguments;
    struct history *history; /* or NULL. Its ids are indices, but may lie beyond the nodes and frames */

    /* Of a worker; zero for a rank. */
    struct {
        uint64_t serial, start;
        bool is_fork_server;
    } worker;

    /* Of a rank whose workers have been added. */
    ARRAY(struct worker_totals) workers;
    struct {
        uint32_t most;  /* workers at a time */
        uint64_t ticks; /* in which there was any */
    } overlap;
    struct worker_events worker_events;
    struct definitions texts;
};

enum { MOST_RANKS = 1 << 24 };

/* Free the snapshot whether this succeeds or not. The problem does not name a file. */
bool snapshot_read(struct snapshot *snapshot, const void *bytes, size_t size, struct problem *problem);
void snapshot_free(struct snapshot *snapshot);

double snapshot_seconds(const struct snapshot_process *process, uint64_t ticks);
