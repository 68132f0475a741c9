#include "sampled_time.h"

#include "thread_rows.h"

#include <math.h>

static int by_host(const void *left, const void *right)
{
    const struct sample *first = left, *second = right;
    return COMPARE(first->host, second->host);
}

static int by_path(const void *left, const void *right)
{
    const struct sample *first = left, *second = right;
    return COMPARE(first->path, second->path);
}

/* Seconds on the CPU and off it. */
struct split {
    double on, off;
};

/* What samples should have found, given the `measured` seconds that they divide. Each part takes its share of the
 * difference by its variance. They grow only as far as sampling noise can explain: more is missing for another reason,
 * such as a blocked signal. `period` is a sample's seconds. Of a thread that is `preempted` for a share of its time, a
 * short visit may hold a whole time slice that the next sample finds elsewhere. */
static struct split fitted(struct split found, double measured, double period, double preempted)
{
    const double least_period = 0.01, period_off_cpu = 0.1;
    period = larger(period, least_period);
    double on = found.on * period + (preempted > 0 ? (1 - preempted) * smaller(measured, period) * period_off_cpu : 0);
    double off = (found.off + preempted * measured) * period_off_cpu;
    double missing = smaller(measured - found.on - found.off, 3 * sqrt(larger(0, on + off) + period * period));
    double all = larger(0, found.on + found.off + missing);
    double on_cpu = smaller(all, larger(0, found.on + missing * ratio(on, on + off)));
    return (struct split){on_cpu, all - on_cpu};
}

struct division {
    struct profile *profile;
    struct split *sums; /* by thread, of one host; zero between two */
    double *preempted;  /* each thread's share, if it matters */
    bool is_any_preempted;
    ARRAY(struct sample) added;
};

static void find_preempted_shares(struct division *division)
{
    const double least_share = 0.05;
    const struct profile *profile = division->profile;
    SCOPED double *running = NEW(double, profile->thread_count);
    for (const struct sample *sample = profile->samples.items; sample < profile->samples.items + profile->samples.count;
         sample++) {
        division->preempted[sample->thread] += sample->amounts[AMOUNT_PREEMPTED];
        running[sample->thread] += sample_seconds(sample);
    }
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        double share = ratio(division->preempted[i], running[i]);
        division->preempted[i] = share >= least_share ? share : 0;
        division->is_any_preempted |= share >= least_share;
    }
}

/* A throttled wait for tasks is timed without a visit, so its samples lie with those of the runtime in its caller. */
static void leave_out_counted_waits(const struct profile *profile, struct sample *first, struct sample *end)
{
    SCOPED double *waited = NEW(double, profile->thread_count);
    FOR_CHILDREN(id, profile, first->host)
        if (profile->paths[id].activity == ACTIVITY_OPENMP_WAIT && profile->paths[id].function->is_throttled)
            add_row_to(profile, waited, 1, new_self_row(profile, id));
    for (struct sample *sample = first; sample < end; sample++) {
        double seconds = sample_seconds(sample), taken = smaller(seconds, waited[sample->thread]);
        if (profile->paths[sample->path].activity != ACTIVITY_OPENMP_MANAGEMENT || taken <= 0)
            continue;
        waited[sample->thread] -= taken;
        for (int amount = 0; amount < TIME_AMOUNTS; amount++)
            sample->amounts[amount] *= 1 - taken / seconds;
    }
}

/* Divides a host's self time by its samples, of which there may be none. One that is not visited, as only unwinding
 * has found it, holds nothing but CPU time. */
static void divide(struct division *division, def_id host, bool is_visited, struct sample *first, struct sample *end)
{
    const double least_seconds = 0.001;
    const struct profile *profile = division->profile;
    struct split *sums = division->sums;
    double *measured = new_self_row(profile, host), on_cpu = 0, hits = 0;
    if (first < end)
        leave_out_counted_waits(profile, first, end);
    for (const struct sample *sample = first; sample < end; sample++) {
        sums[sample->thread].on += sample_cpu_seconds(sample);
        sums[sample->thread].off += sample->amounts[AMOUNT_BLOCKED] + sample->amounts[AMOUNT_PREEMPTED];
        on_cpu += sample_cpu_seconds(sample);
        hits += sample->amounts[AMOUNT_HITS];
    }
    double period = ratio(on_cpu, hits);
    for (struct sample *sample = first; sample < end; sample++) {
        struct split found = sums[sample->thread];
        struct split wanted =
            fitted(found, measured[sample->thread], period, is_visited ? division->preempted[sample->thread] : 0);
        struct sample before = *sample;
        if (found.off <= 0)
            sample->amounts[AMOUNT_PREEMPTED] = wanted.off * ratio(sample_seconds(sample), found.on);
        for (enum amount amount = AMOUNT_USER; amount <= (found.off > 0 ? AMOUNT_PREEMPTED : AMOUNT_SYSTEM); amount++)
            sample->amounts[amount] *=
                amount <= AMOUNT_SYSTEM ? ratio(wanted.on, found.on) : ratio(wanted.off, found.off);
        for (int amount = 0; amount < TIME_AMOUNTS; amount++)
            sample->surplus[amount] = (float)(before.amounts[amount] - sample->amounts[amount]);
    }
    for (uint32_t i = 0; is_visited && division->is_any_preempted && i < profile->thread_count; i++) {
        if (division->preempted[i] > 0 && measured[i] >= least_seconds && sums[i].on + sums[i].off <= 0) {
            double off = fitted(sums[i], measured[i], period, division->preempted[i]).off;
            PUSH(&division->added,
                 (struct sample){profile->unsampled, host, host, i, .amounts = {[AMOUNT_PREEMPTED] = off}});
        }
    }
    for (const struct sample *sample = first; sample < end; sample++)
        sums[sample->thread] = (struct split){0};
    free(measured);
}

static void divide_all(struct profile *profile)
{
    struct division division = {
        profile, NEW(struct split, profile->thread_count), NEW(double, profile->thread_count), false, {0}};
    struct sample *next = profile->samples.items, *end = next + profile->samples.count;
    find_preempted_shares(&division);
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        struct sample *first = next;
        while (next < end && next->host == id)
            next++;
        bool is_visited = !path->function->is_sampled && !path->function->is_partly_sampled && path->stored != NO_ID &&
                          path->activity != ACTIVITY_TASK_STUB;
        if (first < next || (division.is_any_preempted && is_visited))
            divide(&division, id, is_visited, first, next);
    }
    for (size_t i = 0; i < division.added.count; i++)
        PUSH(&profile->samples, division.added.items[i]);
    FREE_ALL(division.sums, division.preempted, division.added.items);
}

static const unsigned on_cpu_amounts = 1 << AMOUNT_USER | 1 << AMOUNT_SYSTEM;

static double *new_thread_sums(const struct profile *profile, unsigned amounts)
{
    double *sums = NEW(double, profile->thread_count);
    for (size_t i = 0; i < profile->samples.count; i++)
        for (int amount = 0; amount < TIME_AMOUNTS; amount++)
            sums[profile->samples.items[i].thread] +=
                amounts >> amount & 1 ? profile->samples.items[i].amounts[amount] : 0;
    return sums;
}

/* A thread's preemption is exact, but comes in lumps, which are cut where they fall on a short call path. What was cut
 * happened elsewhere, and has been taken for time on the CPU there, as far as that now exceeds the sampled. The rest
 * lay outside all call paths, as when an idle worker is woken. */
static void restore_preemption(struct profile *profile, const double *accounted, const double *sampled_on_cpu)
{
    SCOPED double *kept = new_thread_sums(profile, 1 << AMOUNT_PREEMPTED),
                  *on_cpu = new_thread_sums(profile, on_cpu_amounts);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample *sample = &profile->samples.items[i];
        uint32_t thread = sample->thread;
        double share =
            ratio(smaller(accounted[thread] - kept[thread], on_cpu[thread] - sampled_on_cpu[thread]), on_cpu[thread]);
        for (enum amount amount = AMOUNT_USER; share > 0 && amount <= AMOUNT_SYSTEM; amount++) {
            double moved = share * sample->amounts[amount];
            sample->amounts[amount] -= moved;
            sample->surplus[amount] += (float)moved;
            sample->amounts[AMOUNT_PREEMPTED] += moved;
            sample->surplus[AMOUNT_PREEMPTED] -= (float)moved;
        }
    }
}

static void add_to_totals(struct profile *profile, const struct sample *sample)
{
    struct path *path = &profile->paths[sample->path];
    struct thread *thread = &profile->threads[sample->thread];
    for (enum amount amount = 0; amount < AMOUNT_COUNT; amount++) {
        path->amounts[amount] += sample->amounts[amount];
        path->function->amounts[amount] += path->is_selected ? sample->amounts[amount] : 0;
        thread->amounts[amount] += path->activity == ACTIVITY_UNCOUNTED ? 0 : sample->amounts[amount];
        thread->work_amounts[amount] += share_of(path->activity) == SHARE_COMPUTATION ? sample->amounts[amount] : 0;
    }
    for (def_id id = sample->path; id != sample->host; id = profile->paths[id].parent) {
        profile->paths[id].estimated += sample_seconds(sample);
        profile->paths[id].function->estimated += profile->paths[id].is_selected ? sample_seconds(sample) : 0;
    }
    profile->sample_starts[sample->path + 1]++;
}

void divide_self_times(struct profile *profile)
{
    if (!profile->samples.items)
        return;
    qsort(profile->samples.items, profile->samples.count, sizeof *profile->samples.items, by_host);
    SCOPED double *preempted = new_thread_sums(profile, 1 << AMOUNT_PREEMPTED),
                  *on_cpu = new_thread_sums(profile, on_cpu_amounts);
    divide_all(profile);
    restore_preemption(profile, preempted, on_cpu);
    struct sample *samples = profile->samples.items, *end = samples + profile->samples.count;
    qsort(samples, profile->samples.count, sizeof *samples, by_path);
    profile->sample_starts = LASTING(size_t, profile->path_count + 1);
    for (const struct sample *sample = samples; sample < end; sample++)
        add_to_totals(profile, sample);
    FOR_PATHS(id, profile)
        profile->sample_starts[id + 1] += profile->sample_starts[id];
}

double *new_amount_row(const struct profile *profile, def_id first, def_id end, unsigned activities, enum amount amount)
{
    double *row = NEW(double, profile->thread_count);
    FOR_SAMPLES(sample, profile, first, end)
        if (is_among(profile->paths[sample->path].activity, activities))
            row[sample->thread] += sample->amounts[amount];
    return row;
}

def_id *new_estimate_paths(const struct profile *profile)
{
    size_t count = profile->estimates ? profile->estimates->entries.count : 0;
    def_id *paths = NEW(def_id, count);
    for (size_t i = 0; i < count; i++)
        paths[i] = NO_ID;
    for (size_t i = 0; count && i < profile->samples.count; i++)
        paths[profile->samples.items[i].leaf - profile->estimates->entries.items] = profile->samples.items[i].path;
    return paths;
}

/* A sample may find a measured function just before its visit begins. */
#define ESTIMATED_SHARE 0.1

bool is_estimated(const struct path *path)
{
    return path->stored == NO_ID || path->function->is_sampled || path->function->is_partly_sampled ||
           path->estimated > ESTIMATED_SHARE * path->total;
}

bool is_function_estimated(const struct function *function)
{
    return function->is_sampled || function->is_partly_sampled ||
           function->estimated > ESTIMATED_SHARE * function->total;
}
