#include "phases.h"

#include "paths.h"

#include <math.h>

enum { FEWEST_INTERVALS = 6, FEWEST_MARKS = 3, FEWEST_STEPS = 6, AMPLE_STEPS = 16 };

/* A path that may count the steps. */
struct loop {
    struct steps steps;
    def_id path;
    double start, end;
    double seconds; /* that a rank spends in it */
};
typedef ARRAY(struct loop) loop_list;

static bool is_below(const struct profile *profile, def_id path, def_id top)
{
    return path > top && path < profile->paths[top].end;
}

static double span_of(const struct loop *loop)
{
    return loop->end - loop->start;
}

static double overlap_of(const struct loop *first, const struct loop *second)
{
    return smaller(first->end, second->end) - larger(first->start, second->start);
}

static bool rises(struct steps steps)
{
    for (size_t i = 1; i < steps.count; i++)
        if (steps.marks[i].visits <= steps.marks[i - 1].visits || steps.marks[i].time <= steps.marks[i - 1].time)
            return false;
    return true;
}

/* The start of the first interval that has time in a subtree, or a mark at `marked`. */
static double first_seen(const struct profile *profile, const struct intervals *intervals, def_id top, double marked)
{
    uint32_t first = 0;
    while (first + 1 < intervals->count && intervals->items[first].end < marked)
        first++;
    FOR_SUBTREE(id, profile, top)
        for (uint32_t i = 0; intervals->of_paths[id] && i < first; i++)
            first = intervals->of_paths[id][i].seconds > 0 ? i : first;
    return intervals->items[first].start;
}

/* The steps before the first mark and after the last count as being like their neighbours, if they can have been. */
static struct loop loop_of(const struct profile *profile, const struct intervals *intervals, struct steps steps)
{
    const struct step_mark *first = steps.marks, *last = last_mark(steps);
    size_t near = steps.count / 16 + 1;
    double step = step_seconds(first, first + near);
    double start = larger(first->time - (first->visits - 1) * step,
                          first_seen(profile, intervals, first->path, first->time) - step);
    double end = last->time + step_seconds(last - near, last);
    return (struct loop){steps, first->path, larger(0, start), smaller(end, intervals->items[intervals->count - 1].end),
                         profile->paths[first->path].elapsed_total.mean};
}

/* A thread beside the primary one has the main loop only if that keeps it busy. */
static void add_loop(const struct profile *profile, loop_list *loops, struct loop loop)
{
    const struct path *path = &profile->paths[loop.path];
    if (!path->is_apart || (path->activity == ACTIVITY_COMPUTATION && loop.seconds >= span_of(&loop) / 2))
        PUSH(loops, loop);
}

/* The outermost ones. */
static loop_list new_loops(const struct profile *profile, const struct intervals *intervals)
{
    SCOPED loop_list all = {0};
    loop_list outermost = {0};
    const struct step_mark *end = intervals->marks.items + intervals->marks.count;
    for (struct steps steps = {intervals->marks.items, 0}; steps.marks < end; steps.marks += steps.count) {
        for (steps.count = 1;
             steps.marks + steps.count < end && steps.marks[steps.count].series == steps.marks->series;)
            steps.count++;
        const struct path *path = &profile->paths[steps.marks->path];
        if (steps.count >= FEWEST_MARKS && last_mark(steps)->visits >= FEWEST_STEPS && rises(steps) &&
            !path->function->is_throttled && !(path->function->traits & TRAIT_POLL) && !is_import(path) &&
            path->activity != ACTIVITY_UNCOUNTED)
            add_loop(profile, &all, loop_of(profile, intervals, steps));
    }
    for (const struct loop *loop = all.items; loop < all.items + all.count; loop++) {
        bool is_inner = false;
        for (const struct loop *other = all.items; other < all.items + all.count; other++)
            is_inner |= is_below(profile, loop->path, other->path) && overlap_of(loop, other) > span_of(loop) / 2;
        if (!is_inner)
            PUSH(&outermost, *loop);
    }
    return outermost;
}

static double weight_of(const struct loop *loop)
{
    return smaller(loop->seconds, span_of(loop)) + span_of(loop) / 5;
}

static bool is_mostly_io(const struct profile *profile, const struct loop *loop)
{
    double seconds = 0;
    FOR_SUBTREE(id, profile, loop->path)
        seconds += is_file_io(&profile->paths[id]) ? profile->paths[id].self.sum : 0;
    return seconds > profile->paths[loop->path].total / 2;
}

/* A long set-up has loops too, so one that follows wins if it is at least half as long. */
static const struct loop *main_loop(const struct profile *profile, const loop_list *loops)
{
    const struct loop *best = NULL, *later = NULL, *end = loops->items + loops->count;
    for (const struct loop *loop = loops->items; loop < end; loop++)
        best = !best || weight_of(loop) > weight_of(best) ? loop : best;
    for (const struct loop *loop = loops->items; best && loop < end; loop++)
        if (loop->start > best->start && overlap_of(loop, best) < span_of(loop) / 5 &&
            span_of(loop) >= span_of(best) / 2 && !is_mostly_io(profile, loop) &&
            (!later || weight_of(loop) > weight_of(later)))
            later = loop;
    return later ? later : best;
}

/* Those are more likely a list of different jobs. */
static bool has_few_uneven_steps(const struct loop *loop)
{
    double shortest = INFINITY, longest = 0;
    for (const struct step_mark *mark = loop->steps.marks; mark < last_mark(loop->steps); mark++) {
        shortest = smaller(shortest, step_seconds(mark, mark + 1));
        longest = larger(longest, step_seconds(mark, mark + 1));
    }
    return last_mark(loop->steps)->visits < AMPLE_STEPS && longest > 3 * shortest;
}

/* A step may call its main work more and more often, so rarer work beside that counts the steps. What takes little
 * time, as a diagnostic does, may come at any pace. */
static const struct loop *step_counter(const struct profile *profile, const loop_list *loops, const struct loop *main)
{
    const struct loop *rarest = main;
    for (const struct loop *loop = loops->items; loop < loops->items + loops->count; loop++) {
        double visits = last_mark(loop->steps)->visits;
        if (visits >= AMPLE_STEPS && visits < 0.9 * last_mark(rarest->steps)->visits &&
            overlap_of(loop, main) > 0.85 * span_of(main) &&
            profile->paths[loop->path].work.mean >= 0.04 * span_of(main) && !is_mostly_io(profile, loop))
            rarest = loop;
    }
    return rarest;
}

/* How many steps had been done at a time between the first mark and the last. */
static double steps_at(struct steps steps, double time)
{
    const struct step_mark *before = steps.marks;
    while (before + 1 < last_mark(steps) && before[1].time <= time)
        before++;
    return before->visits + (time - before->time) / step_seconds(before, before + 1);
}

double step_seconds_in(struct steps steps, const struct interval *interval)
{
    if (!steps.count)
        return NAN;
    double from = larger(interval->start, steps.marks->time), to = smaller(interval->end, last_mark(steps)->time);
    return from < to ? (to - from) / (steps_at(steps, to) - steps_at(steps, from)) : NAN;
}

/* ---- Without steps ---- */

/* The time at which a share of the seconds has passed. */
static double quantile_of(const struct intervals *intervals, const double *seconds, double share)
{
    double left = 0;
    for (uint32_t i = 0; i < intervals->count; i++)
        left += share * seconds[i];
    for (uint32_t i = 0; i < intervals->count; left -= seconds[i++])
        if (seconds[i] > left)
            return intervals->items[i].start +
                   left / seconds[i] * (intervals->items[i].end - intervals->items[i].start);
    return intervals->items[intervals->count - 1].end;
}

/* The work that leads the second half of the run, taken from the first level at which the run has several parts. */
static def_id main_work(const struct profile *profile, const struct intervals *intervals)
{
    double end = intervals->items[intervals->count - 1].end;
    SCOPED double *late = new_seconds_between(profile, end / 2, end);
    def_id work = 0;
    FOR_PATHS(id, profile)
        work = is_among(profile->paths[id].activity, USEFUL) && late[id] > late[work] ? id : work;
    while (profile->paths[work].parent != NO_ID && profile->paths[profile->paths[work].parent].parent != NO_ID &&
           profile->paths[profile->paths[work].parent].total < 0.95 * profile->self_seconds)
        work = profile->paths[work].parent;
    return work;
}

static struct phases phases_by_work(const struct profile *profile, const struct intervals *intervals)
{
    const double stray = 0.02; /* of the work, at either end */
    double seconds[MOST_REPORTED_INTERVALS] = {0};
    def_id work = main_work(profile, intervals);
    FOR_SUBTREE(id, profile, work)
        for (uint32_t i = 0; intervals->of_paths[id] && i < intervals->count; i++)
            seconds[i] += intervals->of_paths[id][i].seconds;
    double start = quantile_of(intervals, seconds, stray), end = quantile_of(intervals, seconds, 1 - stray);
    double margin = (end - start) * stray / (1 - 2 * stray);
    return (struct phases){end - start >= 0.45 * profile->run_seconds,
                           larger(0, start - margin),
                           smaller(end + margin, intervals->items[intervals->count - 1].end),
                           {NULL, 0},
                           0};
}

struct phases phases_of(const struct profile *profile)
{
    const struct intervals *intervals = intervals_of(profile);
    if (intervals->count < FEWEST_INTERVALS)
        return (struct phases){.is_known = false};
    SCOPED loop_list loops = new_loops(profile, intervals);
    const struct loop *main = main_loop(profile, &loops);
    struct phases by_work = phases_by_work(profile, intervals);
    if (!main || span_of(main) < profile->run_seconds / (has_few_uneven_steps(main) ? 2 : 5))
        return by_work;
    /* A set-up may have measured loops where the steady state has none. */
    if (by_work.is_known && by_work.start >= main->end - span_of(main) / 5)
        return by_work;
    const struct loop *counter = step_counter(profile, &loops, main);
    struct phases phases = {true, main->start, main->end, counter->steps, 0};
    /* A program may run the same loop again from another place. */
    for (const struct loop *loop = loops.items; loop < loops.items + loops.count; loop++) {
        const struct function *function = profile->paths[loop->path].function;
        bool is_again = function == profile->paths[counter->path].function &&
                        function->activity == ACTIVITY_COMPUTATION && overlap_of(loop, main) < span_of(loop) / 5 &&
                        span_of(loop) >= span_of(main) / 4;
        if (is_again) {
            phases.start = smaller(phases.start, loop->start);
            phases.end = larger(phases.end, loop->end);
        }
        phases.step_count += is_again || loop == counter ? last_mark(loop->steps)->visits : 0;
    }
    return phases;
}
