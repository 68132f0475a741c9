/* Findings: what is slow, where, why, and what to do. doc/report.md says how each kind is recognised and priced. */
#pragma once

#include "study.h"

/* (name, key in JSON, the view that holds the evidence). Those up to SLOW_NODE are imbalance among ranks, those up to
 * COMMUNICATION concern parallel work, and the last two are hints, not flaws. */
#define FINDING_KINDS(ROW)                               \
    ROW(RANK_IMBALANCE, "rank_imbalance", "ranks")       \
    ROW(SLOW_RANK, "slow_rank", "ranks")                 \
    ROW(SLOW_NODE, "slow_node", "ranks")                 \
    ROW(THREAD_IMBALANCE, "thread_imbalance", "threads") \
    ROW(SERIAL_CODE, "serial_code", "threads")           \
    ROW(SMALL_REGIONS, "small_regions", "openmp")        \
    ROW(SMALL_TASKS, "small_tasks", "openmp")            \
    ROW(LOCK_CONTENTION, "lock_contention", "flat")      \
    ROW(SMALL_MESSAGES, "small_messages", "mpi")         \
    ROW(POLLING, "polling", "mpi")                       \
    ROW(COMMUNICATION, "communication", "mpi")           \
    ROW(SHARED_CPUS, "shared_cpus", "threads")           \
    ROW(SMALL_IO, "small_io", "io")                      \
    ROW(SLOW_IO, "slow_io", "io")                        \
    ROW(ALLOCATION, "allocation", "memory")              \
    ROW(DOMINANT_FUNCTION, "dominant_function", "lines") \
    ROW(DOMINANT_LINE, "dominant_line", "lines")

#define FINDING_ID(name, key, view) FINDING_##name,
enum finding_kind { FINDING_KINDS(FINDING_ID) };
extern const char *const finding_keys[], *const finding_views[];

struct finding {
    enum finding_kind kind;
    def_id path;
    double seconds; /* of the run's elapsed time */
    const char *title, *evidence, *advice;
    const char *file; /* a detector may leave it null, for the path's own */
    uint32_t line;
    const struct rank *rank; /* the one to look at, or NULL */
};

struct findings {
    struct finding *items;
    size_t count, capacity;
};

/* The costliest first. They last until the command ends. */
struct findings find_all(const struct study *study);
