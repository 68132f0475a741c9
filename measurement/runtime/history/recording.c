#include "history/recording.h"

#include "base/background.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/safe_text.h"
#include "history/tree_reading.h"
#include "model/location.h"
#include "samples/frames.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SHORTEST_INTERVAL = 1 << 25,
    REST_PER_WORK = 1400,
    COST_OF_WAKING = 20 * MICROSECOND, /* as measured in a virtual machine */
    BLOCK_BYTES = 512,
    TIMEOUT_MILLISECONDS = 3000,
};

static struct lock lock; /* over all of the following */
static struct history history;
static struct item_pool pool;
static struct moment last_reading;
static uint64_t traffic_so_far[TRAFFIC_COUNT];
static uint64_t (*job_time_of)(uint64_t);
static uint64_t costs[2]; /* of the last readings */
static struct kept_statm {
    pid_t thread;
    int file;
} statm;

/* ---- Intervals ---- */

static bool begin_together(uint64_t first, uint64_t second)
{
    return job_time_of(clock_origin.nanoseconds + first) / history.length ==
           job_time_of(clock_origin.nanoseconds + second) / history.length;
}

static void join(struct history_interval *sum, const struct history_interval *later)
{
    sum->end = later->end;
    sum->resident = later->resident > sum->resident ? later->resident : sum->resident;
    sum->anonymous = later->anonymous > sum->anonymous ? later->anonymous : sum->anonymous;
    sum->private = later->private > sum->private ? later->private : sum->private;
    for (enum traffic_kind traffic = 0; traffic < TRAFFIC_COUNT; traffic++)
        sum->traffic[traffic] += later->traffic[traffic];
    pool_add_all(&pool, sum);
    pool_add_all(&pool, later);
    pool_drain(&pool, sum);
    for (uint32_t i = 0; i < later->mark_count; i++)
        tree_keep_mark(sum, later->marks[i]);
}

static void join_neighbours(void)
{
    uint32_t last = 0;
    for (uint32_t i = 1; i < history.count; i++) {
        if (begin_together(interval_start(&history, last), history.intervals[last].end))
            join(&history.intervals[last], &history.intervals[i]);
        else if (++last < i)
            history.intervals[last] = history.intervals[i];
    }
    history.count = last + 1;
}

static void append(const struct history_interval *reading)
{
    if (history.count == MOST_INTERVALS)
        join_neighbours();
    while (history.count == MOST_INTERVALS) {
        history.length *= 2;
        join_neighbours();
    }
    if (history.count &&
        begin_together(interval_start(&history, history.count - 1), interval_start(&history, history.count)))
        join(&history.intervals[history.count - 1], reading);
    else
        history.intervals[history.count++] = *reading;
}

/* ---- Readings ---- */

/* Opening the file costs more than all the rest of a reading, so the background thread keeps it among its own. */
static bool read_statm(bool is_watch, char *text, size_t capacity)
{
    static const char path[] = "/proc/thread-self/statm";
    if (!is_watch)
        return file_read(AT_FDCWD, path, text, capacity);
    if (statm.thread != background_thread_id)
        statm = (struct kept_statm){background_thread_id, file_open(path, O_RDONLY)};
    return syscall(SYS_pread64, statm.file, text, capacity - 1, (off_t)0) > 0;
}

static void read_memory(bool is_watch, struct history_interval *reading)
{
    char text[128] = "";
    enum { RESIDENT = 1, SHARED = 2, DATA = 5 }; /* the fields; the second counts those of files too */
    uint64_t pages[DATA + 1] = {0}, page = (uint64_t)getpagesize();
    const char *next = read_statm(is_watch, text, sizeof text) ? text : "";
    for (size_t i = 0; i < LENGTH(pages) && *next; i++)
        next = text_number(next + (i > 0), &pages[i]);
    reading->resident = pages[RESIDENT] * page;
    reading->anonymous = pages[RESIDENT] > pages[SHARED] ? (pages[RESIDENT] - pages[SHARED]) * page : 0;
    reading->private = pages[DATA] * page;
}

static void read_storage(uint64_t totals[TRAFFIC_COUNT])
{
    struct rusage usage = {0};
    syscall(SYS_getrusage, RUSAGE_SELF, &usage);
    uint64_t written = (uint64_t)usage.ru_oublock, own = files_blocks_written();
    totals[TRAFFIC_STORAGE_READ] = (uint64_t)usage.ru_inblock * BLOCK_BYTES;
    totals[TRAFFIC_STORAGE_WRITTEN] = (written > own ? written - own : 0) * BLOCK_BYTES;
}

/* Neighbours in one function's code get neighbouring keys. */
static uint32_t place_of(const struct frame *frame)
{
    const void *holder = frame->region ? (const void *)frame->region : frame->module;
    uint64_t hash = ((uintptr_t)holder + (uintptr_t)frame->open_node->region) * HASH_FACTOR;
    return (uint32_t)((hash >> 40) + (frame->region ? frame->address : frame->address >> 4));
}

static void read_frames(void)
{
    for (struct frame *next, *frame = frames_take_changed(); frame; frame = next) {
        uint64_t amounts[ITEM_TYPE_COUNT];
        next = frame_take_changes(frame, amounts);
        amounts[ITEM_FAULTS] *= FAULT_WEIGHT;
        for (enum item_type type = ITEM_ON_CPU; frame->open_node && type < ITEM_TYPE_COUNT; type++)
            pool_add(&pool, (struct history_item){tree_item_key(type, frame->open_node, place_of(frame)), frame->id,
                                                  amounts[type]});
    }
}

static void take_reading(bool is_watch)
{
    static struct history_interval reading;
    struct moment now = {clock_now(), clock_nanoseconds()};
    if (!history.count) {
        /* The program's time starts later than the core's. */
        uint64_t start = load_relaxed(locations_first()->root->start);
        last_reading = (struct moment){start, moment_between(clock_origin, now, start)};
        history.start = last_reading.nanoseconds - clock_origin.nanoseconds;
    }
    if (now.ticks <= last_reading.ticks || now.nanoseconds <= last_reading.nanoseconds)
        return;
    uint64_t totals[TRAFFIC_COUNT] = {0};
    reading.end = now.nanoseconds - clock_origin.nanoseconds;
    reading.mark_count = 0;
    tree_read(last_reading, now, &pool, &reading, totals);
    read_frames();
    pool_drain(&pool, &reading);
    read_memory(is_watch, &reading);
    read_storage(totals);
    for (enum traffic_kind traffic = 0; traffic < TRAFFIC_COUNT; traffic++) {
        reading.traffic[traffic] =
            totals[traffic] > traffic_so_far[traffic] ? totals[traffic] - traffic_so_far[traffic] : 0;
        traffic_so_far[traffic] += reading.traffic[traffic];
    }
    append(&reading);
    last_reading = now;
}

static uint64_t until_next_interval(void)
{
    return history.length - job_time_of(clock_nanoseconds()) % history.length;
}

/* The intervals grow where readings cost too much. One costly reading, as the first is, is no reason for that. */
static uint64_t end_interval(void)
{
    if (!locations_are_measured() || !lock_try(&lock))
        return SHORTEST_INTERVAL;
    uint64_t began = 0, ended = 0;
    clock_add_cpu_time(CLOCK_THREAD_CPUTIME_ID, &began);
    take_reading(true);
    clock_add_cpu_time(CLOCK_THREAD_CPUTIME_ID, &ended);
    uint64_t cost = ended - began, least = costs[0] < costs[1] ? costs[0] : costs[1];
    costs[1] = costs[0];
    costs[0] = cost;
    while (((cost < least ? cost : least) + COST_OF_WAKING) * REST_PER_WORK > history.length)
        history.length *= 2;
    uint64_t rest = until_next_interval();
    lock_release(&lock);
    return rest;
}

void history_start(uint64_t (*to_job_time)(uint64_t))
{
    job_time_of = to_job_time;
    history.length = SHORTEST_INTERVAL;
    history.count = pool.count = 0;
    pool.random = (uint64_t)getpid();
    costs[0] = costs[1] = 0;
    statm.thread = 0;
    memset(traffic_so_far, 0, sizeof traffic_so_far);
    read_storage(traffic_so_far);
    tree_reading_start();
    background_add_watch(until_next_interval(), end_interval);
}

void history_record(struct writer *writer)
{
    if (!job_time_of || !lock_take_within(&lock, TIMEOUT_MILLISECONDS))
        return;
    take_reading(false);
    put_number(writer, RECORD_HISTORY);
    history_put(writer, &history);
    lock_release(&lock);
}
