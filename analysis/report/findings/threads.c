/* Flaws in the use of threads. Each parallel region's loss is put down to one cause, and a cause that shows in several
 * regions is reported once, where they come together. */
#include "detection.h"

#include "cpus.h"
#include "sampled_time.h"
#include "samples.h"
#include "teams.h"

#include <stdlib.h>

enum { MANY_FORKS = 500, MANY_TASKS = 1000 };

static const char changing_advice[] =
    "Even out each loop, or drop barriers with nowait. If the work is even already, other processes are taking the "
    "CPUs: give each thread its own, with OMP_PROC_BIND=true.";

struct losses {
    struct team_times *teams; /* all of these are by path */
    double *imbalance, *small_regions, *small_tasks, *locks, *singles, *chains;
};

/* Forking shows as the caller's self time, and costs about as much as joining does. */
static double fork_seconds(struct search *search, def_id region, double join_seconds)
{
    def_id caller = search->profile->paths[region].parent;
    if (caller == NO_ID)
        return 0;
    double own = search->profile->paths[caller].own_work.mean;
    double seconds = smaller(join_seconds, own * (1 - search->explained[caller]));
    search->explained[caller] += ratio(seconds, own);
    return seconds;
}

static void share_lock_loss(const struct profile *profile, def_id region, double loss, double *locks)
{
    double all = 0;
    FOR_SUBTREE(id, profile, region)
        all += is_among(profile->paths[id].activity, LOCKS) ? profile->paths[id].self.sum : 0;
    FOR_SUBTREE(id, profile, region)
        if (is_among(profile->paths[id].activity, LOCKS))
            locks[id] = loss * ratio(profile->paths[id].self.sum, all);
}

/* Of a team's waiting, what its own work explains or preemption does not. On a busy host each wake-up may be late too,
 * which no account shows. */
static double without_preemption(const struct search *search, const struct team_times *team, double wait)
{
    double delay = team->preemption_delay;
    delay += delay > team->elapsed / 10 ? team->barriers * TIME_SLICE : 0;
    double sure = larger(smaller(wait, team->work_excess * team->stretch), wait - delay);
    double doubt = smaller(least_imbalance(search, team->stretch) - search->least_seconds, delay);
    return sure < search->least_seconds + doubt ? larger(0, sure - doubt) : sure;
}

/* The share of the time at locks that preemption does not explain. A thread that is preempted while it holds one keeps
 * the others waiting. */
static double unpreempted_lock_share(const struct profile *profile, def_id top)
{
    double seconds[2] = {0}, preempted[2] = {0}; /* waiting, holding */
    for (def_id id = top; id < profile->paths[top].end; id++) {
        if (!is_among(profile->paths[id].activity, LOCKS))
            continue;
        FOR_SUBTREE(below, profile, id) {
            seconds[below > id] += profile->paths[below].self.sum;
            preempted[below > id] += profile->paths[below].amounts[AMOUNT_PREEMPTED];
        }
        id = profile->paths[id].end - 1;
    }
    return 1 - smaller(1, larger(ratio(preempted[0], seconds[0]), ratio(preempted[1], seconds[1])));
}

static void find_region_losses(struct search *search, def_id region, struct losses *losses)
{
    const double small_work = 5 * MICROSECOND, longest_barrier = 100 * MICROSECOND;
    const double bookkeeping = 0.25 * MICROSECOND; /* what even an empty region or task shows as its own time */
    const struct team_times *team = &losses->teams[region];
    double overhead = team->waiting + team->management;
    if (team->task_count >= MANY_TASKS && team->tasks * team->threads < small_work * team->task_count) {
        /* What the creating thread does between two tasks is mostly the runtime's work as well. */
        losses->small_tasks[region] = overhead + smaller(team->useful - team->tasks, overhead) +
                                      smaller(team->tasks, bookkeeping * team->task_count / team->threads);
        return;
    }
    if (team->barriers >= MANY_FORKS && team->useful < small_work * team->barriers) {
        overhead = larger(overhead, team->elapsed - team->useful - team->locks - team->mpi);
        losses->small_regions[region] = overhead + smaller(team->useful, bookkeeping * team->barriers) +
                                        fork_seconds(search, region, 2 * overhead * ratio(team->forks, team->barriers));
        return;
    }
    if (team->threads < 1.5)
        return;
    /* The thread that gets a lock first waits at the next barrier instead, and the others wait for a thread that calls
     * MPI. */
    double behind_locks = smaller(team->locks, larger(0, team->waiting - team->useful_excess));
    double lock_loss = team->locks + behind_locks,
           own_loss = lock_loss * unpreempted_lock_share(search->profile, region);
    share_lock_loss(search->profile, region, own_loss < search->least_seconds ? own_loss : lock_loss, losses->locks);
    double changing_wait = team->waiting - team->steady_wait - longest_barrier * team->barriers;
    double wait = team->steady_wait +
                  (changing_wait > team->elapsed / 10 && search->seconds_without_cpu == 0 ? changing_wait : 0);
    double for_others = behind_locks + team->mpi * (team->threads - 1);
    wait = without_preemption(search, team, wait) - for_others;
    if (team->single_wait >= search->least_seconds)
        losses->singles[region] = smaller(team->single_wait, team->waiting - for_others);
    if (team->chain_wait >= search->least_seconds)
        losses->chains[region] = team->chain_wait;
    losses->imbalance[region] = larger(0, wait - losses->singles[region] - losses->chains[region]);
}

/* By path, how much longer a team's slowest thread computes there than its mean. */
static double *new_excesses(const struct profile *profile, def_id region)
{
    double *excess = NEW(double, profile->path_count);
    FOR_SUBTREE(id, profile, region)
        excess[id] = profile->paths[id].activity == ACTIVITY_COMPUTATION ? profile->paths[id].self.team_excess : 0;
    return excess;
}

/* The place in a region whose time differs most among the threads, if it accounts for half of the wait. */
static def_id uneven_work_in(const struct profile *profile, def_id region, const double *excess, double cost)
{
    SCOPED double *sums = NEW(double, profile->path_count);
    FOR_SUBTREE(id, profile, region)
        sums[place_of(profile, id)] += excess[id];
    def_id place = largest_in(profile, region, sums);
    place = place_of(profile, sums[place] > cost / 2 ? place : region);
    return place;
}

static const char *thread_text(const struct profile *profile, const struct thread *thread)
{
    return profile->rank_count == 1
               ? text_of("Thread %u", thread->number)
               : text_of("Thread %u of rank %u", thread->number, profile->ranks[thread->rank].number);
}

static struct finding imbalance_in(const struct profile *profile, def_id region, const struct team_times *team,
                                   double cost)
{
    SCOPED double *excess = new_excesses(profile, region);
    def_id place = uneven_work_in(profile, region, excess, cost);
    struct finding finding = {FINDING_THREAD_IMBALANCE, place, cost, .rank = &profile->ranks[team->busiest->rank],
                              .title = text_of("Load imbalance among threads in %s", profile->paths[place].brief)};
    const char *waiting = text_of("A thread waits %s at the region's barriers", seconds_text(team->waiting));
    if (team->work_excess < cost / 2) {
        finding.evidence =
            text_of("%s, though all work about as long in total: they take turns at being late.", waiting);
        finding.advice = changing_advice;
    } else {
        finding.evidence =
            text_of("%s works for %s in this parallel region, and the mean is %s.%s %s.%s",
                    thread_text(profile, team->busiest), seconds_text(team->most_work), seconds_text(team->work),
                    blocking_text(profile, region, team->busiest, team->most_work), waiting,
                    profile->estimates ? parts_text(profile, place, excess) : "");
        finding.advice = team->task_count > 0 ? "Make more and smaller tasks, and start the longest first."
                                              : "Share the iterations by cost: try schedule(dynamic) or "
                                                "schedule(guided), or collapse() if there are only a few.";
    }
    return finding;
}

/* By path, the elapsed time that one thread would take for the useful work in a subtree. */
static double *new_work_in(const struct profile *profile, def_id top)
{
    double *seconds = NEW(double, profile->path_count);
    FOR_SUBTREE(id, profile, top)
        seconds[id] = is_among(profile->paths[id].activity, USEFUL) ? profile->paths[id].self.ranks.mean : 0;
    return seconds;
}

static void report_single(struct search *search, const struct team_times *team, double cost)
{
    const struct profile *profile = search->profile;
    SCOPED double *seconds = new_work_in(profile, team->single);
    def_id place = focus_of(profile, seconds).path;
    const char *construct = has_role(&profile->paths[team->single], "master") ? "omp masked" : "omp single";
    place = place < team->single ? place_of(profile, team->single) : place;
    report(search,
           (struct finding){FINDING_THREAD_IMBALANCE, place, cost,
                            text_of("One thread works alone in %s", profile->paths[place].brief),
                            text_of("It runs the body of '%s' for %s, while the others wait at the next barrier.%s",
                                    construct, seconds_text(team->single_work), parts_text(profile, place, seconds)),
                            "Share this work out, do it less often, or let the others go on meanwhile with nowait or "
                            "a task.",
                            .rank = NULL});
}

static void report_chain(struct search *search, const struct team_times *team, double cost)
{
    const struct profile *profile = search->profile;
    def_id place = team->main_task;
    FOR_PATHS(id, profile)
        if (profile->paths[id].function == profile->paths[team->main_task].function &&
            profile->paths[id].activity != ACTIVITY_TASK_STUB && profile->paths[id].is_task)
            place = id;
    double *seconds = new_work_in(profile, place), running = ratio(team->tasks * team->threads, team->elapsed);
    bool is_taskwait = team->taskwaits * team->threads >= team->task_count;
    report(search,
           (struct finding){
               FINDING_THREAD_IMBALANCE, place, cost,
               text_of("A chain of dependent tasks in %s", profile->paths[place].brief),
               text_of("None of %s takes over %s, yet only %.1f run at a time on %.0f threads: %s.%s",
                       counted(team->task_count, "task"), seconds_text(team->longest_task), running, team->threads,
                       is_taskwait ? "a taskwait follows each few" : "each depends on an earlier one, or is made by it",
                       parts_text(profile, place, seconds)),
               is_taskwait ? "Make more tasks before each taskwait, or order them with depend clauses instead."
                           : "Smaller tasks or more threads will not help. Loosen the dependences: name only the data "
                             "that a task needs, prefer depend(in) to inout, and give independent tasks their own.",
               .rank = NULL});
    free(seconds);
}

/* Waiting that moves from thread to thread in many regions has a common cause, as a rule. */
static void report_imbalance(struct search *search, struct losses *losses)
{
    const struct profile *profile = search->profile;
    double all = sum_of(profile, losses->imbalance), steady = 0;
    FOR_PATHS(id, profile) {
        if (losses->singles[id] > 0)
            report_single(search, &losses->teams[id], losses->singles[id]);
        if (losses->chains[id] > 0)
            report_chain(search, &losses->teams[id], losses->chains[id]);
    }
    FOR_PATHS(id, profile)
        if (losses->imbalance[id] >= search->least_seconds &&
            (losses->teams[id].work_excess > losses->imbalance[id] / 2 || losses->imbalance[id] > 0.8 * all) &&
            report(search, imbalance_in(profile, id, &losses->teams[id], losses->imbalance[id])))
            losses->imbalance[id] = 0;
    struct focus rest = focus_of(profile, losses->imbalance);
    unsigned regions = 0;
    FOR_SUBTREE(id, profile, rest.path) {
        regions += losses->imbalance[id] > 0;
        steady += smaller(losses->imbalance[id], losses->teams[id].work_excess);
    }
    bool is_steady = steady > rest.amount / 2;
    report(search, (struct finding){
                       FINDING_THREAD_IMBALANCE, rest.path, rest.amount,
                       text_of("Load imbalance among threads in %s", profile->paths[rest.path].brief),
                       text_of("At the barriers of %s, threads %s.%s", counted(regions, "parallel region"),
                               is_steady ? "wait for one that is slower" : "wait although all work about equally long",
                               parts_text(profile, rest.path, losses->imbalance)),
                       is_steady ? "Give the loops more iterations for each thread with collapse(), or even them out "
                                   "with schedule(guided). Or use more ranks and fewer threads."
                                 : changing_advice,
                       .rank = NULL});
}

/* The sums of the accounts of the regions in a subtree that have a loss. */
static struct team_times sum_teams(const struct profile *profile, const struct losses *losses, def_id top,
                                   const double *loss)
{
    struct team_times sum = {0};
    FOR_SUBTREE(id, profile, top) {
        const struct team_times *team = &losses->teams[id];
        if (loss[id] > 0) {
            sum.forks += team->forks;
            sum.barriers += team->barriers;
            sum.useful += team->useful;
            sum.task_count += team->task_count;
            sum.tasks += team->tasks * team->threads;
        }
    }
    return sum;
}

static void report_small_regions(struct search *search, const struct losses *losses)
{
    const struct profile *profile = search->profile;
    struct focus focus = focus_of(profile, losses->small_regions);
    struct team_times sum = sum_teams(profile, losses, focus.path, losses->small_regions);
    report(search,
           (struct finding){
               FINDING_SMALL_REGIONS, focus.path, focus.amount,
               text_of("Parallel work too small to pay in %s", profile->paths[focus.path].brief),
               text_of("With %s and %s, a thread gets only %s of work at a time, and pays %s to start and join it.%s",
                       counted(sum.forks, "fork"), counted(sum.barriers, "barrier"),
                       seconds_text(ratio(sum.useful, sum.barriers)), seconds_text(ratio(focus.amount, sum.barriers)),
                       parts_text(profile, focus.path, losses->small_regions)),
               "Parallelise an outer loop, join neighbouring regions into one and use nowait, or run short loops "
               "serially with an if() clause.",
               .rank = NULL});
}

static void report_small_tasks(struct search *search, const struct losses *losses)
{
    const struct profile *profile = search->profile;
    struct focus focus = focus_of(profile, losses->small_tasks);
    struct team_times sum = sum_teams(profile, losses, focus.path, losses->small_tasks);
    def_id place = focus.path;
    double most = 0;
    bool is_throttled = false;
    FOR_PATHS(id, profile) {
        /* Tasks that make tasks do so below TASKS. */
        if (!profile->paths[id].is_task && (id < focus.path || id >= profile->paths[focus.path].end))
            continue;
        is_throttled |= profile->paths[id].activity == ACTIVITY_TASK_STUB && profile->paths[id].function->is_throttled;
        if (has_role(&profile->paths[id], "task create") && profile->paths[id].visits > most) {
            most = profile->paths[id].visits;
            place = profile->paths[id].function->is_users ? id : place_of(profile, id);
        }
    }
    const char *evidence =
        is_throttled ? text_of("Most of %s are so short that they were throttled.", counted(sum.task_count, "task"))
                     : text_of("%s run for %s each. Making and scheduling one costs the team %s.",
                               counted(sum.task_count, "task"), seconds_text(ratio(sum.tasks, sum.task_count)),
                               seconds_text(ratio(focus.amount, sum.task_count)));
    report(search,
           (struct finding){FINDING_SMALL_TASKS, place, focus.amount,
                            text_of("Tasks too small to pay in %s", profile->paths[place].brief), evidence,
                            "Give each task 50 us of work or more: group items with taskloop's grainsize(), or end a "
                            "recursion early with final() or a serial version.",
                            .rank = NULL});
}

/* A lock that only one thread of each rank takes is not contended. */
static void report_locks(struct search *search, double *seconds)
{
    const struct profile *profile = search->profile;
    FOR_PATHS(id, profile)
        if (profile->paths[id].function->visits <= 0 || profile->thread_count == profile->rank_count)
            seconds[id] = 0;
    struct focus focus = focus_of(profile, seconds);
    const struct path *lock = &profile->paths[largest_in(profile, focus.path, seconds)];
    const char *held =
        lock->total > 1.01 * lock->self.sum
            ? text_of(", and holds it for %s", seconds_text(ratio(lock->total - lock->self.sum, lock->visits)))
            : "";
    report(search, (struct finding){
                       FINDING_LOCK_CONTENTION, focus.path, focus.amount,
                       text_of("Lock contention in %s", profile->paths[focus.path].brief),
                       text_of("%s enter %s %s times. On average a thread waits %s each time%s.%s",
                               counted(lock->visitors, "thread"), lock->brief, count_text(lock->visits),
                               seconds_text(ratio(lock->self.sum, lock->visits)), held,
                               parts_text(profile, focus.path, seconds)),
                       "Move work out of the locked part, or let each thread collect its own results and combine them "
                       "once, as a reduction does.",
                       .rank = NULL});
}

/* Outside parallel regions, and in tasks, a lock's time is shared among the threads that could be working. What its
 * holder does is not marked there, and is taken to be preempted as much as all work. */
static void add_other_locks(const struct search *search, double *locks)
{
    const struct profile *profile = search->profile;
    double own_share = 1 - ratio(profile->shares[SHARE_PREEMPTED], work_seconds(profile->shares));
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        if (!is_among(path->activity, LOCKS) || path->team != NO_ID || !path->visitors)
            continue;
        double loss =
            path->self.sum / larger(path->visitors, path->is_task ? profile->thread_slots : profile->rank_count);
        double own_loss = loss * smaller(own_share, unpreempted_lock_share(profile, id));
        locks[id] = own_loss < search->least_seconds ? own_loss : loss;
    }
}

void find_team_flaws(struct search *search)
{
    const struct profile *profile = search->profile;
    struct losses losses = {LASTING(struct team_times, profile->path_count),
                            LASTING(double, profile->path_count),
                            LASTING(double, profile->path_count),
                            LASTING(double, profile->path_count),
                            LASTING(double, profile->path_count),
                            LASTING(double, profile->path_count),
                            LASTING(double, profile->path_count)};
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        if (path->team == id && path->elapsed_total.mean >= search->least_seconds / 100) {
            losses.teams[id] = team_times_of(profile, id);
            find_region_losses(search, id, &losses);
        }
    }
    add_other_locks(search, losses.locks);
    report_imbalance(search, &losses);
    report_small_regions(search, &losses);
    report_small_tasks(search, &losses);
    report_locks(search, losses.locks);
}

/* Threads that run the same function are compared if the longest of them lives for most of the run. */
void find_pthread_flaws(struct search *search)
{
    const struct profile *profile = search->profile;
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        if (!path->is_apart || path->is_task || path->depth != 2 || path->visitors < 2 * profile->rank_count ||
            path->elapsed_total.mean < profile->run_seconds / 2 || path->visitors > 4 * profile->thread_slots)
            continue;
        SCOPED double *useful = new_activity_row(profile, id, USEFUL),
                      *preempted = new_preempted_row(profile, id, USEFUL);
        double visitors = path->visitors;
        for (uint32_t i = 0; i < profile->thread_count; i++) {
            const struct thread *thread = &profile->threads[i];
            if (useful[i] > 0 && thread->blocked_for_others + thread->waits_for_others > thread->lifetime / 4) {
                useful[i] = preempted[i] = 0; /* it serves a pool of workers */
                visitors--;
            }
        }
        if (visitors < 2 * profile->rank_count)
            continue;
        struct distribution whole = distribution_of(profile, useful);
        for (uint32_t i = 0; i < profile->thread_count; i++)
            useful[i] -= preempted[i];
        struct distribution work = distribution_of(profile, useful);
        double mean = work.sum / visitors;
        double cost = smaller(work.elapsed.mean - mean, whole.elapsed.mean - whole.sum / visitors);
        report(search, (struct finding){FINDING_THREAD_IMBALANCE, id, cost,
                                        text_of("Load imbalance among threads in %s", path->brief),
                                        text_of("Of the %s that run it, the busiest works for %s, and the mean is %s.",
                                                counted(visitors, "thread"), seconds_text(work.elapsed.max),
                                                seconds_text(mean)),
                                        "Divide the work by cost, or let the threads take small pieces from a queue.",
                                        .rank = &profile->ranks[work.elapsed.max_rank]});
    }
}

/* The time in a path's own code, as a mean over the ranks. */
static double own_code_seconds(const struct profile *profile, def_id path)
{
    double seconds = 0;
    FOR_SAMPLES(sample, profile, path, path + 1)
        if (!is_openmp_code(sample->leaf) && !is_own_library(sample->leaf->module))
            seconds += sample->amounts[AMOUNT_USER] / profile->rank_count;
    return seconds;
}

void find_serial_code(struct search *search)
{
    const struct profile *profile = search->profile;
    double *seconds = NEW(double, profile->path_count), threads = 0;
    FOR_RANKS(rank, profile)
        threads += (double)rank->team_size / profile->rank_count;
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        if (is_among(path->activity, ONLY(COMPUTATION) | ONLY(ALLOCATION)) && path->team == NO_ID && !path->is_apart &&
            !may_hide_device_runtime(profile, id))
            seconds[id] = path->own_work.mean * unclaimed_share(search, id) *
                          (1 - smaller(1, ratio(path->amounts[AMOUNT_PREEMPTED], path->self.sum)));
    }
    /* A thread that wakes its team on a shared CPU loses that CPU, and the time shows as the caller's own. */
    bool shares_cpus = search->is_oversubscribed || search->preemption_delay > profile->run_seconds / 10;
    FOR_PATHS(id, profile) {
        def_id caller = profile->paths[id].parent;
        if (shares_cpus && profile->paths[id].team == id && caller != NO_ID)
            seconds[caller] = smaller(seconds[caller], own_code_seconds(profile, caller));
    }
    struct focus focus = focus_of(profile, seconds);
    report(search,
           (struct finding){FINDING_SERIAL_CODE, focus.path, focus.amount * (1 - 1 / threads),
                            text_of("Serial code in %s", profile->paths[focus.path].brief),
                            text_of("One thread computes here for %s outside parallel regions, while %s idle.%s%s",
                                    seconds_text(focus.amount),
                                    threads < 2.5 ? "the other is" : text_of("the other %.0f are", threads - 1),
                                    blocking_text(profile, focus.path, profile->threads, focus.amount),
                                    parts_text(profile, focus.path, seconds)),
                            is_in_python(profile, focus.path)
                                ? "Python's own code runs on one thread. Move more of the work into the threaded "
                                  "library's calls, or run with more processes and fewer threads."
                                : "Parallelise its loops, or run with more ranks and fewer threads.",
                            .rank = NULL});
    free(seconds);
}
