/* What the detectors share. They run in the order of findings.c, so that a later one can leave out what an earlier one
 * has explained. */
#pragma once

#include "findings.h"
#include "formatting.h"
#include "paths.h"
#include "thread_rows.h"
#include "user_code.h"

#define MICROSECOND 1e-6

struct search {
    const struct profile *profile;
    double least_seconds; /* what costs less is not reported */
    struct findings found;
    bool is_oversubscribed;
    double seconds_without_cpu; /* reported already; it shows as waiting, too */
    double preemption_delay;    /* the waiting that preemption may have caused */
    double misplaced;           /* the preemption that samples may have put in the wrong path */
    double *explained;          /* for each path, the share of its self time that a finding has priced already */
    double *hidden;             /* and the share in which a device was at work, so that shortening it wins nothing */
    double *device_idle; /* the time in it with all of the rank's devices idle, as a mean over the ranks; or NULL */
};

static inline double unclaimed_share(const struct search *search, def_id path)
{
    return larger(0, 1 - search->explained[path] - search->hidden[path]);
}

static inline double unpreempted_share(const struct path *path)
{
    return 1 - smaller(1, ratio(path->amounts[AMOUNT_PREEMPTED], path->self.sum));
}

/* Keeps the finding if it costs enough. */
bool report(struct search *search, struct finding finding);
bool report_at_any_cost(struct search *search, struct finding finding);

/* The cost of the imbalance among ranks that has been found so far. */
double reported_imbalance(const struct search *search);

/* What an imbalance has to cost, where preemption has made the work take `stretch` times as long. */
double least_imbalance(const struct search *search, double stretch);

/* Where an amount, given for each path without its callees, comes together: the deepest place that holds two thirds. */
struct focus {
    def_id path;
    double amount; /* in its subtree */
};
struct focus focus_of(const struct profile *profile, const double *amounts);

/* The same, but an inlined or throttled function of the user's there, if that is only a part of the place. */
struct focus users_focus_of(const struct profile *profile, const double *amounts);

/* The path in a subtree with the largest amount. */
def_id largest_in(const struct profile *profile, def_id top, const double *amounts);

/* " Most of it is in a (1 s) and b (0.5 s)." for the functions with the largest amounts in a subtree, or "" if that
 * would only name its top. */
const char *parts_text(const struct profile *profile, def_id top, const double *amounts);

/* A flaw that makes a share of some paths' self time a waste. */
struct waste {
    double *shares, *seconds; /* for each path; the seconds are means over the ranks */
    def_id path;              /* their focus */
    struct spread elapsed;    /* their sum in its subtree */
    uint32_t threads;         /* that have a real part in it */
};
struct waste waste_begin(const struct profile *profile); /* for a SCOPED variable */

/* Adds a share of a path's self time, and of its caller's as much as `loop_seconds` a visit. */
void waste_add(struct waste *waste, const struct profile *profile, def_id path, double share, double loop_seconds);

/* Finds the focus. False if the waste is too small to report. */
bool waste_is_large(struct waste *waste, const struct search *search);

/* The sum of `values` over the paths in the focus that waste_add was given. Null stands for their visits. */
double waste_total(const struct waste *waste, const struct profile *profile, const double *values);

/* The costliest of those paths. */
def_id waste_main_call(const struct waste *waste, const struct profile *profile);

/* As report(), and marks the waste as explained. */
void report_waste(struct search *search, const struct waste *waste, struct finding finding);

/* Names the line of the call at `path` in the finding, if the run recorded it. */
void place_at_call(const struct profile *profile, def_id path, struct finding *finding);

/* " It is blocked for 1 s of that, mostly in read." if that is so for most of a thread's `seconds` in a subtree. */
const char *blocking_text(const struct profile *profile, def_id top, const struct thread *thread, double seconds);

/* Whether the code uses memory rather than calling the kernel, so that it gets there by page faults. */
bool touches_memory(const struct estimate *leaf);

/* The share of a subtree's work that a busy device hides. */
double hidden_share_in(const struct search *search, def_id top);

/* Rewords an imbalance among ranks if the late one's kernels explain it. Unless it lies in a wait for them, it moves to
 * where they are launched. */
bool blame_late_device(const struct profile *profile, bool is_in_wait, struct finding *finding);

void measure_device_time(struct search *search);
void find_device_copies(struct search *search);
void find_small_kernels(struct search *search);
void find_device_imbalance(struct search *search);
void find_idle_devices(struct search *search);
void find_slow_imports(struct search *search);
void find_polling(struct search *search);
void find_small_messages(struct search *search);
void find_interpreter_lock(struct search *search);
void find_pickled_messages(struct search *search);
void find_garbage_collection(struct search *search);
void find_io(struct search *search);
void find_allocation(struct search *search);
void find_blocking(struct search *search);
void find_sleep(struct search *search);
void find_shared_cpus(struct search *search);
void find_team_flaws(struct search *search);
void find_pthread_flaws(struct search *search);
void find_pool_imbalance(struct search *search);
void find_serial_code(struct search *search);
void find_rank_imbalance(struct search *search);
void find_moving_imbalance(struct search *search);
void find_slowdown(struct search *search);
void find_memory_growth(struct search *search);
void note_set_up(struct search *search);
void find_communication(struct search *search);
void find_unoptimised_builds(struct search *search);
void find_scalar_loops(struct search *search);
void find_dominant_code(struct search *search);
