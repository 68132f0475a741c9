/* Steps that grow longer as the run goes on. */
#include "detection.h"

#include "phases.h"

#include <math.h>

enum { FEWEST_WINDOWS = 3, MOST_WINDOWS = 8 };

/* A clock rate or a neighbour on the core can change by nearly this much. A rise over all of the run is surer. */
#define LEAST_JUMP 1.6
#define LEAST_RISE 1.35

struct window {
    const struct step_mark *first, *last;
    double steps;
    double step;   /* seconds by the clock, or where ranks were preempted, the work of the rank that has most */
    uint32_t rank; /* that one */
    double most_work, mean_work; /* of a step */
};

struct trend {
    struct window windows[MOST_WINDOWS];
    size_t count;
    bool is_preempted;
    double stretch;                 /* of that work by the clock */
    const struct intervals *pacing; /* with only that rank in each window */
};

/* Of about equal times, from mark to mark. */
static void cut_windows(struct trend *trend, struct steps steps)
{
    size_t wanted = steps.count / 2 < MOST_WINDOWS ? steps.count / 2 : MOST_WINDOWS;
    const struct step_mark *first = steps.marks, *end = last_mark(steps);
    while (trend->count < wanted && first < end) {
        double until = first->time + (end->time - first->time) / (double)(wanted - trend->count);
        const struct step_mark *last = first + 1;
        while (last < end && (last[0].time + last[1].time) / 2 < until)
            last++;
        trend->windows[trend->count++] = (struct window){first, last, .steps = last->visits - first->visits};
        first = last;
    }
}

static void measure_windows(const struct profile *profile, struct trend *trend)
{
    struct window *end = trend->windows + trend->count;
    double stretches = 0;
    for (struct window *window = trend->windows; window < end; window++) {
        double from = window->first->time, to = window->last->time, stretch = 1;
        for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
            struct rank_interval own = rank_between(intervals_of(profile), rank, from, to);
            double work = own.net_work / (profile->ranks[rank].team_size * window->steps);
            trend->is_preempted |= own.preempted > 0.1 * (to - from);
            window->mean_work += work / profile->rank_count;
            if (work > window->most_work) {
                window->most_work = work;
                window->rank = rank;
                stretch = larger(1, (own.counted - own.mpi) / own.net_work);
            }
        }
        stretches += stretch;
    }
    trend->stretch = trend->is_preempted ? stretches / (double)trend->count : 1;
    for (struct window *window = trend->windows; window < end; window++)
        window->step = trend->is_preempted ? window->most_work : step_seconds(window->first, window->last);
}

static const struct intervals *pacing_intervals(const struct profile *profile, const struct trend *trend)
{
    const struct intervals *all = intervals_of(profile);
    const struct window *window = trend->windows;
    uint32_t ranks[MOST_REPORTED_INTERVALS];
    for (uint32_t i = 0; i < all->count; i++) {
        while (window + 1 < trend->windows + trend->count &&
               window->last->time < (all->items[i].start + all->items[i].end) / 2)
            window++;
        ranks[i] = window->rank;
    }
    return profile->rank_count > 1 ? intervals_of_ranks(profile, ranks) : all;
}

/* One slow window, such as that of a checkpoint, is no trend; nor is one fast one, unless the rest rise too. */
static bool grows(const struct trend *trend)
{
    const struct window *windows = trend->windows, *last = windows + trend->count - 1;
    size_t rises = 0, pairs = 0;
    for (const struct window *later = windows; later <= last; later++)
        for (const struct window *earlier = windows; earlier < later; earlier++, pairs++)
            rises += later->step > 1.02 * earlier->step;
    bool has_few = trend->count < MOST_WINDOWS / 2;
    double early = has_few ? windows->step : larger(windows[0].step, windows[1].step);
    double late = has_few ? last->step : smaller(last[0].step, last[-1].step);
    return (late >= LEAST_JUMP * early && (!has_few || rises == pairs)) ||
           (rises >= pairs - pairs / 7 && last->step >= LEAST_RISE * windows->step);
}

/* The cost, divided by how far each path's time in a step rises with the step's: the slope of a regression. A growing
 * wait is the cause only if no work grows. */
static double *new_growth(const struct profile *profile, const struct trend *trend, double cost)
{
    const struct window *end = trend->windows + trend->count;
    double *growth = NEW(double, profile->path_count), mean = 0, variance = 0, work = 0;
    for (const struct window *window = trend->windows; window < end; window++)
        mean += window->step / (double)trend->count;
    for (const struct window *window = trend->windows; window < end; window++)
        variance += (window->step - mean) * (window->step - mean);
    FOR_PATHS(id, profile) {
        for (const struct window *window = trend->windows; window < end; window++)
            growth[id] += path_between(trend->pacing, id, window->first->time, window->last->time).net_seconds /
                          window->steps * (window->step - mean) / variance;
        growth[id] = larger(0, growth[id]);
        work += is_among(profile->paths[id].activity, USEFUL) ? growth[id] : 0;
    }
    FOR_PATHS(id, profile)
        if (!is_among(profile->paths[id].activity, USEFUL) && (trend->is_preempted || work >= 0.5))
            growth[id] = 0;
    double all = sum_of(profile, growth);
    FOR_PATHS(id, profile)
        growth[id] *= ratio(cost, all);
    return growth;
}

/* What a subtree takes in one step of a window, on a thread of the rank that sets the pace. */
static double step_part(const struct profile *profile, const struct trend *trend, def_id top,
                        const struct window *window)
{
    double seconds = 0;
    FOR_SUBTREE(id, profile, top)
        seconds += path_between(trend->pacing, id, window->first->time, window->last->time).net_seconds;
    return seconds / window->steps / (is_threaded(&profile->paths[top]) ? profile->ranks[window->rank].team_size : 1);
}

/* A rise that is under way in the first windows is taken back to the first step. */
static double first_pace(const struct trend *trend)
{
    const struct window *windows = trend->windows;
    double slope = INFINITY;
    for (size_t i = 1; i < FEWEST_WINDOWS; i++)
        slope = smaller(slope, 2 * (windows[i].step - windows[i - 1].step) / (windows[i].steps + windows[i - 1].steps));
    return larger(windows->step / 2, windows->step - larger(0, slope) * (windows->first->visits + windows->steps / 2));
}

/* The first window whose steps are clearly longer. */
static const struct window *onset_of(const struct trend *trend)
{
    const struct window *window = trend->windows, *last = window + trend->count - 1;
    while (window < last && window->step < trend->windows->step + (last->step - trend->windows->step) / 10)
        window++;
    return window;
}

/* Whether the rank's memory has grown as the steps have. */
static const char *memory_text(const struct profile *profile, const struct window *first, const struct window *last)
{
    double early = 0, late = 0;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        early += rank_between(intervals_of(profile), rank, first->first->time, first->last->time).anonymous;
        late += rank_between(intervals_of(profile), rank, last->first->time, last->last->time).anonymous;
    }
    return late > 1.25 * early && late - early > (4 << 20) * (double)profile->rank_count
               ? text_of(" Memory grows meanwhile, from %s to %s.", bytes_text(early), bytes_text(late))
               : "";
}

static const char *advice_for(const struct profile *profile, const struct trend *trend, bool does_memory_grow)
{
    const struct window *first = trend->windows, *last = first + trend->count - 1;
    double rise = last->most_work - first->most_work;
    if (rise > first->most_work / 5 && last->mean_work - first->mean_work < rise / (2 * profile->rank_count))
        return text_of("The work moves to rank %u rather than growing, so this is largely the cost of an imbalance. "
                       "Balance the load again as the run goes on.",
                       profile->ranks[last->rank].number);
    return text_of("If the problem itself grows, as a refined mesh does, tune for the late steps: 'history --from %s' "
                   "has their functions. Else %s",
                   text_of(last->first->time < 100 ? "%.1f" : "%.0f", last->first->time),
                   does_memory_grow
                       ? "drop or free what a step no longer needs, and do not go through all of it in each step."
                       : "look for a list that fills, a solver that converges worse, data that lose their order, or "
                         "denormal numbers.");
}

void find_slowdown(struct search *search)
{
    const struct profile *profile = search->profile;
    struct steps steps = phases_of(profile).steps;
    struct trend trend = {.count = 0};
    if (steps.count)
        cut_windows(&trend, steps);
    if (trend.count < FEWEST_WINDOWS)
        return;
    measure_windows(profile, &trend);
    if (!grows(&trend))
        return;
    const struct window *first = trend.windows, *last = first + trend.count - 1, *onset = onset_of(&trend);
    double cost = 0, pace = first_pace(&trend);
    for (const struct window *window = first; window <= last; window++)
        cost += window->steps * (window->step - pace) * trend.stretch;
    if (cost < 2 * search->least_seconds)
        return;
    trend.pacing = pacing_intervals(profile, &trend);
    SCOPED double *growth = new_growth(profile, &trend, cost);
    struct focus focus = users_focus_of(profile, growth);
    if (focus.amount <= 0)
        return;
    const struct path *counter = &profile->paths[steps.marks->path], *place = &profile->paths[focus.path];
    const char *memory = memory_text(profile, first, last);
    const char *own =
        focus.path == steps.marks->path || (focus.path < steps.marks->path && steps.marks->path < place->end)
            ? ""
            : text_of(" %s goes from %s to %s a step.", place->brief,
                      seconds_text(step_part(profile, &trend, focus.path, first)),
                      seconds_text(step_part(profile, &trend, focus.path, last)));
    report(search,
           (struct finding){
               FINDING_SLOWDOWN, focus.path, cost, text_of("Steps grow longer in %s", place->brief),
               text_of("From one call of %s to the next, %s %s at first and %s at last, %.1f times as long.%s%s%s%s",
                       counter->brief, trend.is_preempted ? "the work takes" : "it takes", seconds_text(first->step),
                       seconds_text(last->step), ratio(last->step, first->step),
                       onset > first + 1 ? text_of(" The rise begins at about %s, near call %s.",
                                                   seconds_text(onset->first->time), count_text(onset->first->visits))
                                         : "",
                       own, parts_text(profile, focus.path, growth), memory),
               advice_for(profile, &trend, *memory),
               .rank = profile->rank_count > 1 ? &profile->ranks[last->rank] : NULL});
}
