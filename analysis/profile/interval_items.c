#include "interval_items.h"

#include "sampled_time.h"

/* A self time below this part of an interval's computation may stand for other paths as well. */
#define LIGHT_SHARE (3.0 / MOST_ITEMS)

struct item_paths item_paths_of(const struct profile *profile)
{
    struct item_paths paths = {.estimate_count = profile->estimates ? profile->estimates->entries.count : 0};
    paths.of_stored = LASTING(def_id, count_of(profile->definitions, KIND_CALLPATH));
    paths.of_estimates = keep(new_estimate_paths(profile));
    FOR_PATHS(id, profile)
        if (profile->paths[id].stored != NO_ID)
            paths.of_stored[profile->paths[id].stored] = id;
    return paths;
}

struct placed_item {
    enum item_type type;
    enum thread_kind kind;
    def_id host, path;
    bool is_work; /* its host is computation */
    bool is_used; /* a sample that has divided its own interval's time */
    double amount;
};

struct division {
    const struct profile *profile;
    struct placed_item items[MOST_ITEMS];
    size_t count;
    struct divided_interval *result;
    struct division *neighbours[2]; /* or NULL */
};

#define FOR_ITEMS(item, division) \
    for (struct placed_item *item = (division)->items; item < (division)->items + (division)->count; item++)

static void place_items(struct division *division, const struct item_paths *paths, const struct histories *process,
                        const struct history_interval *interval)
{
    division->count = interval->item_count;
    for (size_t i = 0; i < division->count; i++) {
        const struct history_item *item = &interval->items[i];
        const struct history_place *place = &process->places.items[item->id];
        def_id host = paths->of_stored[place->callpath];
        def_id path = place->estimate < paths->estimate_count ? paths->of_estimates[place->estimate] : NO_ID;
        enum item_type type = item_type_of(item);
        division->items[i] =
            (struct placed_item){type,
                                 place->kind,
                                 host,
                                 path == NO_ID ? host : path,
                                 share_of(division->profile->paths[host].activity) == SHARE_COMPUTATION,
                                 false,
                                 (double)item->weight / (type == ITEM_FAULTS ? FAULT_WEIGHT : 1e9)};
    }
}

static void add_part(struct division *division, def_id path, double seconds)
{
    struct divided_interval *result = division->result;
    enum activity activity = division->profile->paths[path].activity;
    if (activity == ACTIVITY_TASK_STUB)
        return;
    result->shares[share_of(activity)] += seconds;
    result->useful += is_among(activity, USEFUL) ? seconds : 0;
    result->parts[result->part_count++] = (struct path_part){path, seconds, 0};
}

/* Where a thread stood, as far as that takes its time. Preemption only stretches the work. */
static bool is_sample(const struct placed_item *item)
{
    return item->is_work && item->amount > 0 && (item->type == ITEM_ON_CPU || item->type == ITEM_BLOCKED);
}

static bool divides(const struct placed_item *item, def_id host)
{
    return is_sample(item) && (host == NO_ID ? !item->is_used : item->host == host);
}

/* Divides time among the samples that `source` has of a host, or for NO_ID among all that are left. False if there are
 * none. */
static bool divide_by_samples(struct division *division, struct division *source, def_id host, double seconds)
{
    double sampled = 0;
    FOR_ITEMS(item, source)
    sampled += divides(item, host) ? item->amount : 0;
    FOR_ITEMS(item, source)
    {
        if (divides(item, host)) {
            add_part(division, item->path, seconds * item->amount / sampled);
            item->is_used |= source == division;
        }
    }
    return sampled > 0;
}

/* A short interval may have no sample of a host, and then goes by the next one or the one before. */
static void divide_host(struct division *division, def_id host, double seconds)
{
    struct division *const sources[] = {division, division->neighbours[1], division->neighbours[0]};
    for (size_t i = 0; i < LENGTH(sources); i++)
        if (sources[i] && divide_by_samples(division, sources[i], host, seconds))
            return;
    add_part(division, host, seconds);
}

/* The runtime keeps kinds of thread apart, and so may have several items for one path. */
static void sum_equal_hosts(struct division *division)
{
    FOR_ITEMS(item, division)
    {
        if (item->type != ITEM_SELF_TIME || !item->is_work || item->kind == THREAD_KIND_PRIMARY)
            continue;
        FOR_ITEMS(other, division)
        {
            if (other != item && other->type == ITEM_SELF_TIME && other->host == item->host && other->amount > 0) {
                other->amount += item->amount;
                item->amount = 0;
            }
        }
    }
}

static void divide_hosts(struct division *division, double computation, bool may_be_pooled)
{
    double light = 0, limit = may_be_pooled ? LIGHT_SHARE * computation : 0;
    sum_equal_hosts(division);
    FOR_ITEMS(item, division)
    {
        if (item->type != ITEM_SELF_TIME || item->amount <= 0)
            continue;
        if (item->is_work && item->amount < limit)
            light += item->amount;
        else if (item->is_work)
            divide_host(division, item->host, item->amount);
        else
            add_part(division, item->host, item->amount);
    }
    if (light > 0 && !divide_by_samples(division, division, NO_ID, light))
        FOR_ITEMS(item, division)
    if (item->type == ITEM_SELF_TIME && item->is_work && item->amount > 0 && item->amount < limit)
        add_part(division, item->host, item->amount);
}

/* Leaves the time off the CPU in `off_cpu`, by type. */
static void divide_interval(struct division *division, bool may_be_pooled, double off_cpu[ITEM_TYPE_COUNT])
{
    struct divided_interval *result = division->result;
    double computation = 0, sampled_work = 0;
    FOR_ITEMS(item, division)
    {
        enum activity activity = division->profile->paths[item->host].activity;
        if (item->type == ITEM_SELF_TIME) {
            bool is_primary = item->kind == THREAD_KIND_PRIMARY;
            computation += item->is_work ? item->amount : 0;
            result->team_seconds +=
                item->kind != THREAD_KIND_OTHER && share_of(activity) != SHARE_NONE ? item->amount : 0;
            result->mpi += is_primary && activity == ACTIVITY_MPI ? item->amount : 0;
            result->uncounted += item->kind != THREAD_KIND_OTHER && activity == ACTIVITY_UNCOUNTED ? item->amount : 0;
        } else if (item->type == ITEM_FAULTS) {
            result->parts[result->part_count++] = (struct path_part){item->path, 0, item->amount};
        } else {
            off_cpu[item->type] += item->is_work ? item->amount : 0;
            result->preempted += item->type == ITEM_PREEMPTED && activity != ACTIVITY_UNCOUNTED ? item->amount : 0;
            bool is_useful = is_among(division->profile->paths[item->path].activity, USEFUL);
            sampled_work += is_useful && (item->type == ITEM_ON_CPU || (item->type == ITEM_BLOCKED && !item->is_work))
                                ? item->amount
                                : 0;
        }
    }
    divide_hosts(division, computation, may_be_pooled);
    result->net_work = division->profile->estimates ? sampled_work : result->useful;
}

static void move_off_cpu(struct divided_interval *divided, double blocked, double preempted)
{
    divided->shares[SHARE_BLOCKED] += blocked;
    divided->shares[SHARE_PREEMPTED] += preempted;
    divided->shares[SHARE_COMPUTATION] = larger(0, divided->shares[SHARE_COMPUTATION] - blocked - preempted);
    divided->net_work += blocked;
}

/* Time off the CPU is noticed late, so what does not fit into an interval belongs to those before it. Samples on the
 * CPU come on time. What the profile has beyond that goes to the time that is still without samples. */
static void take_off_cpu(const struct profile *profile, const struct rank *rank, struct divided_interval *divided,
                         double (*amounts)[ITEM_TYPE_COUNT], uint32_t count)
{
    double blocked = 0, preempted = 0, blocked_left = 0, preempted_left = 0, rooms[MOST_INTERVALS], all_room = 0;
    for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++) {
        blocked_left += profile->threads[i].work_amounts[AMOUNT_BLOCKED];
        preempted_left += profile->threads[i].work_amounts[AMOUNT_PREEMPTED];
    }
    for (uint32_t i = count; i--;) {
        blocked += amounts[i][ITEM_BLOCKED];
        preempted += amounts[i][ITEM_PREEMPTED];
        double room = larger(0, divided[i].shares[SHARE_COMPUTATION] - amounts[i][ITEM_ON_CPU]);
        double taken = smaller(1, ratio(room, blocked + preempted));
        move_off_cpu(&divided[i], taken * blocked, taken * preempted);
        all_room += rooms[i] = room - taken * (blocked + preempted);
        blocked_left = larger(0, blocked_left - taken * blocked);
        preempted_left = larger(0, preempted_left - taken * preempted);
        blocked *= 1 - taken;
        preempted *= 1 - taken;
    }
    for (uint32_t i = 0; i < count; i++) {
        double taken = ratio(rooms[i], larger(all_room, blocked_left + preempted_left));
        move_off_cpu(&divided[i], taken * blocked_left, taken * preempted_left);
    }
}

void divide_intervals(const struct profile *profile, const struct rank *rank, const struct item_paths *paths,
                      const struct histories *process, struct divided_interval divided[MOST_INTERVALS])
{
    double amounts[MOST_INTERVALS][ITEM_TYPE_COUNT] = {{0}};
    uint32_t count = process->history.count;
    SCOPED struct division *divisions = NEW(struct division, count);
    for (uint32_t i = 0; i < count; i++) {
        struct division *division = &divisions[i];
        division->profile = profile;
        division->result = memset(&divided[i], 0, offsetof(struct divided_interval, parts));
        division->neighbours[0] = i ? division - 1 : NULL;
        division->neighbours[1] = i + 1 < count ? division + 1 : NULL;
        place_items(division, paths, process, &process->history.intervals[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        size_t measured = 0;
        FOR_ITEMS(item, &divisions[i])
        measured += item->type == ITEM_SELF_TIME;
        divide_interval(&divisions[i], measured > MOST_ITEMS / 3, amounts[i]);
    }
    take_off_cpu(profile, rank, divided, amounts, count);
}
