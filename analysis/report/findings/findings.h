/* Findings: what is slow, where, why, and what to do. doc/report.md says how each kind is recognised and priced. */
#pragma once

#include "gaps.h"

/* Waiting for what was not measured looks like work, or like blocking. */
#define HIDDEN_WAITS (GAP(MPI) | HELPERS)

/* (name, key in JSON, the view that holds the evidence, the gaps that would make it false). Those up to SLOW_NODE are
 * imbalance among ranks, those up to COMMUNICATION concern parallel work, and those from DOMINANT_FUNCTION are hints,
 * not flaws. */
#define FINDING_KINDS(ROW)                                             \
    ROW(RANK_IMBALANCE, "rank_imbalance", "ranks", GAP(MPI))           \
    ROW(MOVING_IMBALANCE, "rank_imbalance", "history", GAP(MPI))       \
    ROW(SLOW_RANK, "slow_rank", "ranks", GAP(MPI))                     \
    ROW(SLOW_NODE, "slow_node", "ranks", GAP(MPI))                     \
    ROW(THREAD_IMBALANCE, "thread_imbalance", "threads", GAP(OPENMP))  \
    ROW(SERIAL_CODE, "serial_code", "threads", HIDDEN_WAITS)           \
    ROW(SMALL_REGIONS, "small_regions", "openmp", 0)                   \
    ROW(SMALL_TASKS, "small_tasks", "openmp", 0)                       \
    ROW(LOCK_CONTENTION, "lock_contention", "flat", 0)                 \
    ROW(INTERPRETER_LOCK, "interpreter_lock", "flat", 0)               \
    ROW(GARBAGE_COLLECTION, "garbage_collection", "flat", 0)           \
    ROW(PICKLED_MESSAGES, "pickled_messages", "tree", 0)               \
    ROW(SMALL_MESSAGES, "small_messages", "mpi", 0)                    \
    ROW(POLLING, "polling", "mpi", 0)                                  \
    ROW(COMMUNICATION, "communication", "mpi", GAP(RANKS) | GAP(MPI))  \
    ROW(GPU_IDLE, "gpu_idle", "gpu", GAP(GPU) | GAP(MPI))              \
    ROW(GPU_COPIES, "gpu_copies", "gpu", GAP(GPU))                     \
    ROW(SMALL_KERNELS, "small_kernels", "gpu", GAP(GPU))               \
    ROW(GPU_IMBALANCE, "gpu_imbalance", "gpu", GAP(GPU))               \
    ROW(SHARED_CPUS, "shared_cpus", "threads", 0)                      \
    ROW(SMALL_IO, "small_io", "io", 0)                                 \
    ROW(SLOW_IO, "slow_io", "io", 0)                                   \
    ROW(ALLOCATION, "allocation", "memory", 0)                         \
    ROW(PAGE_FAULTS, "page_faults", "flat", 0)                         \
    ROW(SLOW_IMPORTS, "slow_imports", "tree", 0)                       \
    ROW(BLOCKED, "blocked", "tree", HIDDEN_WAITS)                      \
    ROW(SLOWDOWN, "slowdown", "history", 0)                            \
    ROW(MEMORY_GROWTH, "memory_growth", "history", 0)                  \
    ROW(UNOPTIMISED_BUILD, "unoptimised_build", "lines", 0)            \
    ROW(DOMINANT_FUNCTION, "dominant_function", "lines", HIDDEN_WAITS) \
    ROW(DOMINANT_LINE, "dominant_line", "lines", HIDDEN_WAITS)         \
    ROW(SCALAR_LOOP, "scalar_loop", "lines", 0)                        \
    ROW(NARROW_VECTORS, "unoptimised_build", "lines", 0)

#define FINDING_ID(name, key, view, gaps) FINDING_##name,
enum finding_kind { FINDING_KINDS(FINDING_ID) };
extern const char *const finding_keys[], *const finding_views[];
extern const unsigned finding_gaps[];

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
    double run_seconds; /* of the whole job */
};

/* The costliest first, but flaws of parallel work before hints on vectors. They last until the command ends. A
 * selection leaves some out, and changes none. */
struct findings find_all(const struct profile *profile);
