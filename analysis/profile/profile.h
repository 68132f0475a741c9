/* The aggregated profile: the result of one pass over an experiment's CUBE4 profile. It holds a few numbers for each
 * call path and for each thread, never for each pair; whoever needs a path's values on all threads reads that row
 * again.
 *
 * Times    Self time is exclusive of a path's callees, and total time inclusive. Samples divide it further (see
 *          sampled_time.h); without them a throttled function's self time counts as its caller's. Elapsed time is that
 *          of a rank's slowest thread.
 * Teams    A team is a rank's primary thread and its OpenMP workers. Other threads exist only for a part of the run,
 *          and are never idle.
 * Indices  Paths are in pre-order. Ranks and threads are those that were selected, in order.
 * Failure  Ends the command.
 */
#pragma once

#include "alloc.h"
#include "devices.h"
#include "estimates_read.h"
#include "experiment.h"
#include "json_values.h"
#include "regions.h"
#include "selection.h"

struct thread {
    uint32_t rank; /* an index */
    uint32_t number;
    def_id column; /* in the profile's rows */
    bool is_in_team;
    enum { THREAD_OWN, THREAD_WORKER, THREAD_OF_WORKER } role; /* the second is a worker process's first thread */
    const json_t *worker;                                      /* its entry in run.json, or NULL */
    uint32_t pool;                                             /* one more than its index, or 0 */
    double blocked_for_others, waits_for_others; /* of its blocked time and its thread waits: see workers.h */
    double waiting_share;                        /* of its blocked time, by waiting_of */
    double lifetime;
    double seconds[ACTIVITY_COUNT];
    double amounts[AMOUNT_COUNT], work_amounts[AMOUNT_COUNT]; /* by samples: in all, and within computation */
};

struct rank {
    uint32_t number;
    const char *host;
    uint32_t first_thread, thread_count, team_size; /* the team comes first, led by the primary thread */
    double seconds, outside_mpi;                    /* of the primary thread, without uncounted time */
    const json_t *details;                          /* its entry in run.json, or NULL */
};

/* One value for each rank. */
struct spread {
    double mean, max;
    uint32_t max_rank; /* an index */
};

/* One value for each thread. */
struct distribution {
    double sum;
    struct spread ranks;   /* the sum of each rank's threads */
    struct spread elapsed; /* each rank's slowest thread */
    double team_excess;    /* a team's slowest thread less its mean, as a mean over the ranks */
};

struct function {
    const char *name, *brief, *role;
    const char *file; /* "" if it is not the program's own */
    uint32_t line;
    enum activity activity;
    unsigned traits;
    const char *module; /* of one that only samples found; else NULL */
    bool is_throttled;
    bool is_label;               /* of Kokkos or NVTX */
    bool is_users;               /* see user_code.h */
    bool is_sampled, is_inlined; /* it has no visits */
    bool is_interpreted;         /* Python's */
    bool is_partly_sampled;      /* Python's and throttled: samples have added to its own paths */

    /* Of its selected paths. */
    uint32_t path_count;
    def_id hottest_path;
    double visits, total, threaded_self;
    double waiting_for_workers; /* of its self time, by samples */
    struct distribution self;
    double estimated, amounts[AMOUNT_COUNT];
};

struct path {
    def_id parent, end; /* its subtree has the ids below `end` */
    def_id stored;      /* its id in the profile; NO_ID if only samples found it */
    uint32_t depth;
    struct function *function;
    const char *name, *brief; /* with the values of parameters */
    enum activity activity;
    def_id team;    /* the outermost parallel region at or above it, or NO_ID */
    bool is_apart;  /* it is below TASKS or THREADS, so its time is not part of its primary thread's call stack */
    bool is_task;   /* below TASKS */
    bool has_mpi;   /* in its subtree */
    bool is_folded; /* its self time counts as its caller's */
    bool is_inlined_caller; /* only samples found it, but it has stored paths below it */
    bool is_device;         /* only streams visit it, so it has none of the threads' visits and times */
    bool is_selected;

    double visits, total;
    uint32_t visitors; /* threads */
    struct distribution self;
    struct spread elapsed_total;
    struct spread work, own_work;         /* the primary threads' total time outside MPI, and their self time */
    double estimated;                     /* the part of its total time that samples have moved here */
    double amounts[AMOUNT_COUNT];         /* of its self time, by samples */
    double device_seconds, device_visits; /* of the kernels and copies in its subtree; of its own */
};

/* What samples found at one place on one thread. Times are seconds. */
struct sample {
    const struct estimate *leaf; /* the innermost function, or the call that blocks */
    def_id path, host;           /* whose self time it is, and whose it was as measured */
    uint32_t thread;
    double amounts[AMOUNT_COUNT];
    float surplus[TIME_AMOUNTS]; /* what fitting them to the host's measured time has taken away; may be negative */
};

struct line_samples {
    double seconds, hits;
    double job_seconds; /* on all ranks, selected or not */
};

static inline double sample_seconds(const struct sample *sample)
{
    double seconds = 0;
    for (int amount = 0; amount < TIME_AMOUNTS; amount++)
        seconds += sample->amounts[amount];
    return seconds;
}

static inline double sample_cpu_seconds(const struct sample *sample)
{
    return sample->amounts[AMOUNT_USER] + sample->amounts[AMOUNT_SYSTEM];
}

/* POP's factors, from 0 to 1. NaN where a gap would falsify them. */
struct factors {
    double parallel, load_balance, communication;
};

struct profile {
    const char *source; /* as the user named it */
    struct experiment experiment;
    struct cubex *cubex; /* the experiment's */
    const struct definitions *definitions;
    const struct selection *selection;
    def_id time_metric, visits_metric;

    uint32_t path_count, function_count, rank_count, thread_count;
    struct path *paths;
    struct function *functions;
    struct rank *ranks;
    struct thread *threads;
    uint32_t job_ranks;            /* all, selected or not */
    ARRAY(uint32_t) missing_ranks; /* the numbers of selected ones that left no data; they are not among `ranks` */
    uint32_t largest_team;
    bool has_mpi, is_in_file_order;
    double *file_row;

    double worker_count;        /* processes */
    ARRAY(struct pool) pools;   /* by rank */
    double pool_slots;          /* their part of `thread_slots` */
    double waiting_for_workers; /* by threads outside pools; it is in no share */

    double wall_seconds; /* of the longest rank */
    double run_seconds;  /* the same without uncounted time: POP's T */
    double thread_slots; /* how many threads there are at a time, on average */
    double self_seconds; /* of all paths and threads, without uncounted time */
    double shares[SHARE_COUNT];
    struct factors overall, mpi, openmp;

    ARRAY(struct device) devices; /* by rank; their streams are not among the threads */
    uint32_t device_count;        /* one that ranks share counts once */
    ARRAY(struct operations) operations;
    struct device_factors device_factors;

    unsigned gaps; /* a set, of gaps.h */
    ARRAY(struct unmeasured) unmeasured;

    /* From the profile's samples; null without any. */
    const struct estimates *estimates;
    const struct estimate *unsampled;  /* one of them, for time that no sample has found */
    ARRAY(struct sample) samples;      /* by path */
    size_t *sample_starts;             /* of each path's, and the end */
    struct line_samples *line_samples; /* by estimate, for those that are lines */
    const char *samples_problem;

    /* From instr-analyze; null without it. By path: the waiting in it, and the waiting that its delays cause. */
    json_t *analysis;
    const double *waits, *delay_costs;
    const char *analysis_problem;
};

/* `source` names the experiment in messages. Several profiles may share an experiment. */
struct profile *profile_aggregate(const char *source, struct experiment experiment, const struct selection *selection);

/* Only the names, ranks and threads, without any number. */
struct profile *profile_describe(const char *source, struct experiment experiment, const struct selection *selection);

#define FOR_PATHS(id, profile) for (def_id id = 0; id < (profile)->path_count; id++)
#define FOR_SUBTREE(id, profile, top) for (def_id id = (top); id < (profile)->paths[top].end; id++)
#define FOR_CHILDREN(id, profile, top) \
    for (def_id id = (top) + 1; id < (profile)->paths[top].end; id = (profile)->paths[id].end)
#define FOR_RANKS(rank, profile) \
    for (const struct rank *rank = (profile)->ranks; rank < (profile)->ranks + (profile)->rank_count; rank++)

/* CrayPat's imbalance from 0 to 1, or NaN where there is only one of the kind. */
double rank_imbalance(const struct profile *profile, const struct distribution *values);
double team_imbalance(const struct profile *profile, const struct distribution *values);

/* A thread's time in each share. */
void thread_shares(const struct profile *profile, const struct thread *thread, double shares[SHARE_COUNT]);

/* Moves what samples within computation found off the CPU to its own shares. */
void take_time_off_cpu(double shares[SHARE_COUNT], const double amounts[AMOUNT_COUNT]);
