/* The traced program, as every stage of the analysis sees it: the trace, and what its regions and threads are. */
#pragma once

#include "patterns.h"
#include "trace.h"

enum trait {
    TRAIT_MPI = 1 << 0,
    TRAIT_INIT = 1 << 1,
    TRAIT_FINALIZE = 1 << 2,
    TRAIT_POLLS = 1 << 3, /* it tests or probes */
    TRAIT_PROBES = 1 << 4,
    TRAIT_NEVER_WAITS = 1 << 5,
    TRAIT_BUFFERED = 1 << 6,
    TRAIT_SYNCHRONOUS = 1 << 7,
    TRAIT_NEIGHBOURS = 1 << 8, /* a collective among neighbours, whom a trace does not name */
    TRAIT_BARRIER = 1 << 9,    /* OpenMP's */
    TRAIT_RUNS_TASKS = 1 << 10,
    TRAIT_TASK = 1 << 11,
    TRAIT_LOCKS = 1 << 12,
};

struct region_kind {
    uint16_t traits;
    uint8_t pattern; /* of a thread that waits in it */
};

struct process_shape {
    def_id first_location;
    uint32_t threads, workers; /* the workers are OpenMP's, without the primary thread */
};

struct program {
    struct trace trace;
    struct region_kind *kinds;       /* by region */
    struct process_shape *processes; /* by process */
    bool *is_worker;                 /* by location */
    uint32_t location_count, process_count;
    def_id tasks_region, threads_region; /* the roots of tasks' and of other threads' call paths */
    def_id world;                        /* a communicator of our own, for MPI_Init and MPI_Finalize */
};

/* After a failure there is nothing to close. */
bool program_open(struct program *program, const char *path, struct problem *problem);
void program_close(struct program *program);

static inline def_id process_of(const struct program *program, def_id location)
{
    return location_at(&program->trace.definitions, location)->process;
}

static inline uint32_t rank_of(const struct program *program, def_id location)
{
    return process_at(&program->trace.definitions, process_of(program, location))->rank;
}

static inline double seconds(const struct program *program, double ticks)
{
    return ticks / (double)program->trace.ticks_per_second;
}
