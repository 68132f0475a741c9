/* Load imbalance that cancels out in the profile's sums, as the ranks take turns at being late. The history shows it if
 * it moves slowly. If it moves from step to step, it shows as waiting in a call that carries next to nothing. */
#include "detection.h"

#include "cpus.h"
#include "intervals.h"

#include <math.h>

/* Samples tell work from preemption only over this many seconds. */
#define LEAST_PREEMPTED_WINDOW 0.12

/* A call that waits less often marks a phase, and no step. */
enum { FEWEST_WAITS = 4 };

#define ADVICE                                                                                                    \
    "Balance the load again as it moves, or give each rank many small pieces from all over the domain. No fixed " \
    "division into blocks can even this out, and tuning the MPI call will not help."

/* ---- By the history ---- */

struct turns {
    uint32_t late[MOST_REPORTED_INTERVALS]; /* by interval: a rank's index, or NO_ID */
    double costs[MOST_REPORTED_INTERVALS], cost;
};

/* As in a profile, a rank is late only as far as it both takes longer and has more to do, and the others wait. */
static double lateness_between(const struct profile *profile, double from, double to, bool is_preempted, uint32_t *late)
{
    struct rank_interval most = {0};
    double mean_work = 0, mean_net = 0, waiting = 0;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        struct rank_interval own = rank_between(intervals_of(profile), rank, from, to);
        /* Ranks leave MPI's start together, but enter it as the launcher has started them. */
        if (own.counted < 0.9 * (to - from))
            return 0;
        mean_work += (own.counted - own.mpi) / (double)profile->rank_count;
        mean_net += own.net_work / (double)profile->rank_count;
        waiting += own.mpi / (double)profile->rank_count;
        if (is_preempted ? own.net_work > most.net_work : own.counted - own.mpi > most.counted - most.mpi) {
            most = own;
            *late = rank;
        }
    }
    double work = most.counted - most.mpi, lateness = smaller(work - mean_work, waiting);
    return larger(0,
                  is_preempted ? smaller(lateness, work * ratio(most.net_work - mean_net, most.net_work)) : lateness);
}

static void find_turns(const struct search *search, struct turns *turns)
{
    const struct intervals *intervals = intervals_of(search->profile);
    bool is_preempted = search->preemption_delay > search->least_seconds / 2;
    for (uint32_t first = 0, end; first < intervals->count; first = end) {
        double from = intervals->items[first].start;
        for (end = first + 1;
             is_preempted && end < intervals->count && intervals->items[end - 1].end - from < LEAST_PREEMPTED_WINDOW;)
            end++;
        uint32_t late = NO_ID;
        double to = intervals->items[end - 1].end,
               cost = lateness_between(search->profile, from, to, is_preempted, &late);
        /* Some rank is always a little late. */
        cost = cost >= (is_preempted ? 0.12 : 0.05) * (to - from) ? cost : 0;
        turns->cost += cost;
        for (uint32_t i = first; i < end; i++) {
            turns->late[i] = cost > 0 ? late : NO_ID;
            turns->costs[i] = cost / (end - first);
        }
    }
}

/* What the late ranks did beyond the mean, as a rank's time. */
static double *new_excess(const struct profile *profile, const struct turns *turns)
{
    const struct intervals *all = intervals_of(profile), *late = intervals_of_ranks(profile, turns->late);
    double *excess = NEW(double, profile->path_count);
    FOR_PATHS(id, profile) {
        for (uint32_t i = 0; late->of_paths[id] && is_among(profile->paths[id].activity, USEFUL) && i < all->count; i++)
            if (turns->late[i] != NO_ID)
                excess[id] +=
                    late->of_paths[id][i].net_seconds - all->of_paths[id][i].net_seconds / profile->rank_count;
        excess[id] = larger(0, excess[id]) / (is_threaded(&profile->paths[id]) ? profile->largest_team : 1);
    }
    return excess;
}

/* "rank 0 from 0 s, rank 1 from 1.20 s and so on". NULL if one rank is nearly always the late one. */
static const char *turns_text(const struct profile *profile, const struct turns *turns, uint32_t *worst)
{
    enum { MOST_NAMED = 3 };
    const struct intervals *intervals = intervals_of(profile);
    SCOPED double *by_rank = NEW(double, profile->rank_count);
    const char *named[MOST_NAMED + 1];
    size_t count = 0;
    for (uint32_t i = 0, last = NO_ID; i < intervals->count; i++) {
        uint32_t rank = turns->late[i];
        if (rank == NO_ID)
            continue;
        by_rank[rank] += turns->costs[i];
        *worst = by_rank[rank] > by_rank[*worst] ? rank : *worst;
        if (rank != last && count <= MOST_NAMED) {
            named[count] = count == MOST_NAMED ? "so on"
                                               : text_of("rank %u from %s", profile->ranks[rank].number,
                                                         seconds_text(intervals->items[i].start));
            count++;
        }
        last = rank;
    }
    return by_rank[*worst] > 0.85 * turns->cost ? NULL : list_text(named, count);
}

static def_id longest_mpi_call(const struct search *search)
{
    const struct profile *profile = search->profile;
    SCOPED double *seconds = NEW(double, profile->path_count);
    FOR_PATHS(id, profile)
        if (profile->paths[id].activity == ACTIVITY_MPI && !profile->paths[id].is_apart)
            seconds[id] = unclaimed_share(search, id) * profile->paths[id].self.elapsed.mean;
    return largest_in(profile, 0, seconds);
}

static bool find_slow_turns(const struct search *search, struct finding *finding)
{
    const struct profile *profile = search->profile;
    struct turns turns = {.cost = 0};
    find_turns(search, &turns);
    double fixed = reported_imbalance(search);
    const struct path *call = &profile->paths[longest_mpi_call(search)];
    if (turns.cost - fixed < larger(least_imbalance(search, INFINITY), fixed / 4) || call->activity != ACTIVITY_MPI ||
        (call->visits < FEWEST_WAITS * profile->rank_count && !is_blocking_collective(call)))
        return false;
    uint32_t worst = 0;
    const char *order = turns_text(profile, &turns, &worst);
    if (!order)
        return false;
    SCOPED double *excess = new_excess(profile, &turns);
    finding->path = users_focus_of(profile, excess).path;
    finding->seconds = turns.cost - fixed;
    finding->rank = &profile->ranks[worst];
    finding->evidence = text_of("The ranks take turns at having the most work, which their totals hide: %s.%s The "
                                "others wait in %s.",
                                order, parts_text(profile, finding->path, excess), call->brief);
    return true;
}

/* ---- From step to step ---- */

/* Of a path's visits on the primary threads, as means over the ranks: how much longer the longest is than the usual
 * one, and that than the shortest. */
struct variation {
    double above, below;
};

static struct variation variation_of(const struct profile *profile, def_id id)
{
    const struct path *path = &profile->paths[id];
    SCOPED double *shortest = new_row(profile, cubex_metric(profile->cubex, "min_time"), id),
                  *longest = new_row(profile, cubex_metric(profile->cubex, "max_time"), id),
                  *visits = new_row(profile, profile->visits_metric, id);
    double count = primary_spread(profile, visits).mean, mean = path->elapsed_total.mean;
    return (struct variation){primary_spread(profile, longest).mean * count - mean,
                              mean - primary_spread(profile, shortest).mean * count};
}

/* The deepest path beside a call whose visits vary enough to explain its waiting, or NO_ID. If a single rank is
 * late in each step, the others wait for n - 1 times what that adds to the mean. */
static def_id varying_work(const struct profile *profile, def_id call, double wait)
{
    def_id found = NO_ID;
    double most = 0;
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        if (path->stored == NO_ID || !is_place(path) || path->has_mpi || path->is_apart ||
            path->function->is_throttled || path->function->is_sampled || !is_among(path->activity, USEFUL) ||
            path->visits < profile->paths[call].visits / 2 ||
            path->elapsed_total.mean * (profile->rank_count - 1) < wait / 2)
            continue;
        struct variation variation = variation_of(profile, id);
        bool is_inner = found != NO_ID && id < profile->paths[found].end;
        if (variation.above >= wait / 2 && variation.below * (profile->rank_count - 1) >= wait / 2 &&
            variation.below > (is_inner ? 0.75 : 1) * most) {
            found = id;
            most = is_inner ? most : variation.below;
        }
    }
    return found;
}

/* Whether the call carries too little to take long by itself. A wait does not say which messages it is for. */
static bool carries_little(const struct profile *profile, def_id id)
{
    const double most_bytes = 16 << 10; /* for each peer of one call */
    const struct path *call = &profile->paths[id];
    SCOPED double *bytes = new_path_values(profile, "bytes_sent");
    if (is_blocking_collective(call))
        return bytes[id] <= most_bytes * call->visits * profile->rank_count;
    double sent = 0;
    FOR_PATHS(other, profile)
        sent += has_role(&profile->paths[other], "point2point") ? bytes[other] : 0;
    return has_role(call, "point2point") && !(call->function->traits & TRAIT_POLL) && sent > 0 &&
           sent <= 4 * most_bytes * call->visits;
}

/* Where nothing beside a collective is timed, its waiting can only be for the work that samples found there. */
static def_id sampled_work(const struct profile *profile, def_id call, double wait)
{
    SCOPED double *work = NEW(double, profile->path_count);
    double timed = 0, in_mpi = 0;
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        work[id] = is_among(path->activity, USEFUL) ? path->self.elapsed.mean : 0;
        in_mpi += path->activity == ACTIVITY_MPI ? path->self.elapsed.mean : 0;
        if (!path->has_mpi && path->activity != ACTIVITY_UNCOUNTED && !path->function->is_throttled &&
            path->visits >= profile->paths[call].visits / 2)
            timed = larger(timed, path->elapsed_total.mean);
    }
    bool is_sure = is_blocking_collective(&profile->paths[call]) && profile->estimates && timed < wait / 2 &&
                   profile->paths[call].self.elapsed.mean >= 0.8 * in_mpi;
    return is_sure ? users_focus_of(profile, work).path : NO_ID;
}

static const char *variation_text(const struct profile *profile, def_id id)
{
    SCOPED double *shortest = new_row(profile, cubex_metric(profile->cubex, "min_time"), id),
                  *longest = new_row(profile, cubex_metric(profile->cubex, "max_time"), id);
    return text_of(" On one rank a call of %s takes from %s to %s.", profile->paths[id].brief,
                   seconds_text(primary_spread(profile, shortest).mean),
                   seconds_text(primary_spread(profile, longest).mean));
}

static bool find_quick_turns(const struct search *search, struct finding *finding)
{
    const double least_wait = 100 * MICROSECOND; /* of one call */
    const struct profile *profile = search->profile;
    def_id id = longest_mpi_call(search);
    const struct path *call = &profile->paths[id];
    if (call->activity != ACTIVITY_MPI || call->visits < 2 * FEWEST_WAITS * profile->rank_count ||
        cubex_metric(profile->cubex, "min_time") == NO_ID || !carries_little(profile, id))
        return false;
    double wait = (is_blocking_collective(call) ? waiting_in(profile, id) / profile->rank_count
                                                : variation_of(profile, id).below) *
                  unclaimed_share(search, id);
    double fixed =
        larger(reported_imbalance(search), (profile->mpi.communication - profile->mpi.parallel) * profile->run_seconds);
    double cost = wait - fixed - search->seconds_without_cpu;
    if (!(cost - search->preemption_delay >= 2 * search->least_seconds) ||
        wait * profile->rank_count < least_wait * call->visits)
        return false;
    def_id varying = varying_work(profile, id, cost);
    finding->path = varying != NO_ID ? varying : sampled_work(profile, id, cost);
    if (finding->path == NO_ID)
        return false;
    finding->seconds = cost;
    finding->evidence = text_of("The ranks take turns at being late, from one step to the next, which their totals "
                                "hide.%s The others wait in %s, which carries too little data to take that long.",
                                varying != NO_ID ? variation_text(profile, varying) : "", call->brief);
    return true;
}

void find_moving_imbalance(struct search *search)
{
    const struct profile *profile = search->profile;
    if (!profile->has_mpi || profile->rank_count < 2 || profile->missing_ranks.count)
        return;
    struct finding slow = {.kind = FINDING_MOVING_IMBALANCE}, quick = {.kind = FINDING_RANK_IMBALANCE};
    bool is_slow = find_slow_turns(search, &slow), is_quick = !profile->waits && find_quick_turns(search, &quick);
    if (!is_slow && !is_quick)
        return;
    /* An interval hides the turns within it. */
    struct finding finding = is_slow && slow.seconds >= quick.seconds / 2 ? slow : quick;
    finding.seconds = larger(slow.seconds, quick.seconds) * (1 - hidden_share_in(search, finding.path));
    finding.title = text_of("Load imbalance that moves among ranks in %s", profile->paths[finding.path].brief);
    finding.advice = ADVICE;
    report(search, finding);
}
