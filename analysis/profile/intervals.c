#include "intervals.h"

#include "hash_table.h"
#include "interval_items.h"

#include <math.h>

#define NANOSECOND 1e-9

struct reading {
    const struct profile *profile;
    struct histories *process;
    struct item_paths paths;
    uint64_t origin;
    struct intervals *intervals;
    const uint32_t *ranks; /* by interval, or NULL for all */
};

static double seconds_at(const struct reading *reading, uint64_t time)
{
    return ((double)(time > reading->origin ? time - reading->origin : 0)) * NANOSECOND;
}

/* ---- The axis ---- */

/* It has the longest of the ranks' intervals, so that none of those is cut. A sliver at either end joins its neighbour.
 */
static void make_axis(struct reading *reading)
{
    uint64_t first = UINT64_MAX, last = 0, length = 1;
    const struct history *history = &reading->process->history;
    while (histories_next_head(reading->process)) {
        uint64_t end = reading->process->end;
        first = history->start < first ? history->start : first;
        last = end > last ? end : last;
        /* Without the background thread's readings there are only those of snapshots. */
        while (length < history->length || (history->count && length < (end - history->start) / history->count / 2))
            length *= 2;
    }
    if (first >= last || reading->process->next.failed)
        return;
    while ((last - first) / length + 2 > MOST_REPORTED_INTERVALS)
        length *= 2;
    reading->origin = first;
    struct intervals *intervals = reading->intervals;
    for (uint64_t start = first, end; start < last; start = end) {
        end = ((start + length / 4) / length + 1) * length;
        end = end + length / 4 < last ? end : last;
        intervals->items[intervals->count++] =
            (struct interval){.start = seconds_at(reading, start), .end = seconds_at(reading, end)};
    }
}

/* The first interval that ends after a time. */
static uint32_t first_after(const struct intervals *intervals, double time)
{
    uint32_t low = 0;
    for (uint32_t high = intervals->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (intervals->items[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- One process ---- */

static void add_to_paths(struct intervals *intervals, uint32_t index, const struct divided_interval *own, double share,
                         const struct profile *profile)
{
    double net_share = ratio(own->net_work, own->useful);
    for (const struct path_part *part = own->parts; part < own->parts + own->part_count; part++) {
        if (!intervals->of_paths[part->path])
            intervals->of_paths[part->path] = LASTING(struct path_interval, intervals->count);
        struct path_interval *sum = &intervals->of_paths[part->path][index];
        bool is_useful = is_among(profile->paths[part->path].activity, USEFUL);
        sum->seconds += (float)(share * part->seconds);
        sum->net_seconds += (float)(share * part->seconds * (is_useful ? net_share : 1));
        sum->faults += (float)(share * part->faults);
    }
}

/* The kernel sees all of a process's use of storage, but not what its cache serves. */
static enum traffic_kind first_io_traffic(const struct history *history)
{
    double lead = 0;
    for (const struct history_interval *each = history->intervals; each < history->intervals + history->count; each++)
        lead += 2 * ((double)each->traffic[TRAFFIC_READ] + (double)each->traffic[TRAFFIC_WRITTEN]) -
                (double)each->traffic[TRAFFIC_STORAGE_READ] - (double)each->traffic[TRAFFIC_STORAGE_WRITTEN];
    return lead >= 0 ? TRAFFIC_READ : TRAFFIC_STORAGE_READ;
}

struct piece {
    const struct history_interval *stored;
    const struct divided_interval *divided;
    struct interval span;
    enum traffic_kind first_io;
};

static void add_piece(struct reading *reading, uint32_t rank, uint32_t index, const struct piece *piece)
{
    struct intervals *intervals = reading->intervals;
    struct interval *sum = &intervals->items[index];
    struct rank_interval *of_rank = &intervals->of_ranks[(size_t)rank * intervals->count + index];
    const struct divided_interval *own = piece->divided;
    double share = part_between(&piece->span, sum->start, sum->end), seconds = piece->span.end - piece->span.start;
    double counted = larger(0, seconds - own->uncounted);
    for (enum share each = 0; each <= SHARE_COUNT; each++)
        sum->shares[each] += share * own->shares[each];
    double idle = reading->profile->ranks[rank].team_size * counted - own->team_seconds;
    sum->shares[SHARE_IDLE] += idle > seconds / 1000 ? share * idle : 0; /* less is rounding */
    const enum traffic_kind sources[BYTE_COUNTS] = {TRAFFIC_SENT, TRAFFIC_RECEIVED, piece->first_io,
                                                    piece->first_io + 1};
    for (enum byte_count each = 0; each < BYTE_COUNTS; each++)
        sum->bytes[each] += share * (double)piece->stored->traffic[sources[each]];
    of_rank->counted += (float)(share * counted);
    of_rank->mpi += (float)(share * own->mpi);
    of_rank->net_work += (float)(share * own->net_work);
    of_rank->preempted += (float)(share * own->preempted);
    /* An interval ends a little late, which is no reason to show its memory in the next. */
    if (share > 0.25 || part_between(sum, piece->span.start, piece->span.end) > 0.25) {
        of_rank->memory = fmaxf(of_rank->memory, (float)piece->stored->resident);
        of_rank->anonymous = fmaxf(of_rank->anonymous, (float)piece->stored->anonymous);
        of_rank->private = fmaxf(of_rank->private, (float)piece->stored->private);
    }
    add_to_paths(intervals, index, own, share, reading->profile);
}

static void add_process(struct reading *reading, uint32_t rank, struct divided_interval *divided)
{
    const struct history *history = &reading->process->history;
    struct intervals *intervals = reading->intervals;
    struct piece piece = {.first_io = first_io_traffic(history)};
    intervals->has_storage_bytes |= piece.first_io == TRAFFIC_STORAGE_READ;
    divide_intervals(reading->profile, &reading->profile->ranks[rank], &reading->paths, reading->process, divided);
    for (uint32_t i = 0; i < history->count; i++) {
        piece.stored = &history->intervals[i];
        piece.divided = &divided[i];
        piece.span.start = seconds_at(reading, interval_start(history, i));
        piece.span.end = seconds_at(reading, piece.stored->end);
        for (uint32_t index = first_after(intervals, piece.span.start);
             index < intervals->count && intervals->items[index].start < piece.span.end; index++)
            if (!reading->ranks || reading->ranks[index] == rank)
                add_piece(reading, rank, index, &piece);
    }
    for (uint32_t index = 0; index < intervals->count; index++) {
        double memory = row_of_rank(intervals, rank)[index].memory;
        intervals->items[index].memory += memory;
        intervals->items[index].most_memory = larger(intervals->items[index].most_memory, memory);
    }
}

static int by_series_and_time(const void *left, const void *right)
{
    const struct step_mark *first = left, *second = right;
    return first->series != second->series ? COMPARE(first->series, second->series)
                                           : COMPARE(first->time, second->time);
}

static void take_marks(struct reading *reading)
{
    const struct history *history = &reading->process->history;
    struct intervals *intervals = reading->intervals;
    for (const struct history_interval *each = history->intervals; each < history->intervals + history->count; each++)
        for (const struct history_mark *mark = each->marks; mark < each->marks + each->mark_count; mark++)
            PUSH(&intervals->marks,
                 (struct step_mark){reading->paths.of_stored[reading->process->places.items[mark->id].callpath],
                                    mark->id, seconds_at(reading, mark->time), mark->visits});
    if (intervals->marks.count)
        qsort(intervals->marks.items, intervals->marks.count, sizeof *intervals->marks.items, by_series_and_time);
}

/* ---- The job ---- */

static bool is_wanted(const struct reading *reading, uint32_t rank)
{
    for (uint32_t i = 0; reading->ranks && i < reading->intervals->count; i++)
        if (reading->ranks[i] == rank)
            return true;
    return !reading->ranks;
}

static void add_processes(struct reading *reading)
{
    const struct profile *profile = reading->profile;
    struct intervals *intervals = reading->intervals;
    SCOPED struct divided_interval *divided = NEW(struct divided_interval, MOST_INTERVALS);
    intervals->of_ranks = LASTING(struct rank_interval, (size_t)profile->rank_count * intervals->count);
    intervals->of_paths = LASTING(struct path_interval *, profile->path_count);
    reading->paths = item_paths_of(profile);
    const struct rank *busiest = profile->ranks;
    FOR_RANKS(rank, profile)
        busiest = rank->outside_mpi > busiest->outside_mpi ? rank : busiest;
    histories_rewind(reading->process);
    for (uint32_t rank = 0; rank < profile->rank_count && histories_next_head(reading->process);) {
        while (rank < profile->rank_count && profile->ranks[rank].number < reading->process->rank)
            rank++;
        if (rank == profile->rank_count || profile->ranks[rank].number != reading->process->rank ||
            !is_wanted(reading, rank))
            continue;
        if (!histories_read_intervals(reading->process))
            return;
        if (&profile->ranks[rank] == busiest)
            take_marks(reading);
        add_process(reading, rank++, divided);
    }
}

const struct intervals *intervals_of_ranks(const struct profile *profile, const uint32_t *ranks)
{
    struct reading reading = {profile, NEW(struct histories, 1), .intervals = LASTING(struct intervals, 1),
                              .ranks = ranks};
    struct problem problem;
    if (!histories_open(reading.process, profile->cubex, &problem))
        reading.intervals->problem = text_of("The history is left out: %s", problem.text);
    else
        make_axis(&reading);
    if (reading.intervals->count)
        add_processes(&reading);
    if (reading.process->next.failed)
        reading.intervals->problem =
            text_of("The history is left out: it is damaged in %s", cubex_name(profile->cubex));
    if (reading.intervals->problem)
        reading.intervals->count = 0;
    histories_free(reading.process);
    free(reading.process);
    return reading.intervals;
}

const struct intervals *intervals_of(const struct profile *profile)
{
    static struct hash_table known;
    const struct intervals **intervals = table_object(&known, (struct key){(uintptr_t)profile, 0}, sizeof *intervals);
    if (!*intervals)
        *intervals = intervals_of_ranks(profile, NULL);
    return *intervals;
}

struct path_interval path_between(const struct intervals *intervals, def_id path, double from, double to)
{
    struct path_interval sum = {0};
    for (uint32_t i = 0; intervals->of_paths[path] && i < intervals->count; i++) {
        float part = (float)part_between(&intervals->items[i], from, to);
        sum.seconds += part * intervals->of_paths[path][i].seconds;
        sum.net_seconds += part * intervals->of_paths[path][i].net_seconds;
        sum.faults += part * intervals->of_paths[path][i].faults;
    }
    return sum;
}

struct rank_interval rank_between(const struct intervals *intervals, uint32_t rank, double from, double to)
{
    struct rank_interval sum = {0};
    for (uint32_t i = first_after(intervals, from); i < intervals->count && intervals->items[i].start < to; i++) {
        const struct rank_interval *own = &row_of_rank(intervals, rank)[i];
        float part = (float)part_between(&intervals->items[i], from, to);
        sum.counted += part * own->counted;
        sum.mpi += part * own->mpi;
        sum.net_work += part * own->net_work;
        sum.preempted += part * own->preempted;
        sum.anonymous = (float)larger(sum.anonymous, own->anonymous);
    }
    return sum;
}

double *new_seconds_between(const struct profile *profile, double from, double to)
{
    const struct intervals *intervals = intervals_of(profile);
    double *seconds = NEW(double, profile->path_count);
    FOR_PATHS(id, profile)
        if (intervals->count && profile->paths[id].activity != ACTIVITY_UNCOUNTED)
            seconds[id] = path_between(intervals, id, from, to).seconds;
    return seconds;
}
