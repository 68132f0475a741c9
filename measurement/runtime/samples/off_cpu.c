#include "samples/off_cpu.h"

#include "base/background.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/real_functions.h"
#include "base/safe_text.h"
#include "model/location.h"
#include "modules/sampled_modules.h"
#include "samples/call_sites.h"
#include "samples/walk.h"

#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SHORTEST_INTERVAL = 10 * MILLISECOND, /* while some thread blocks; else it grows */
    SHARE_OF_RUN = 16,                    /* to this part of the time so far, */
    LONGEST_INTERVAL = 160 * MILLISECOND, /* or to this */
    REST_PER_WORK = 400,
    WORTH_A_POLL = MILLISECOND,            /* off the CPU */
    WORTH_A_FINE_SOURCE = 30 * MILLISECOND /* on it */
};

static bool may_walk; /* the core sees libraries being closed */
static uint64_t first_round, last_round, interval;

/* ---- What the kernel tells ---- */

static bool read_cpu_clock(pid_t thread, uint64_t *nanoseconds)
{
    *nanoseconds = 0;
    return clock_add_cpu_time(cpu_clock_of(thread), nanoseconds);
}

static char text[4096];

static bool read_task_file(pid_t thread, const char *name)
{
    char path[64];
    format_text(path, sizeof path, "/proc/self/task/%u/%s", (unsigned)thread, name);
    return file_read(AT_FDCWD, path, text, sizeof text);
}

/* By how much the number that follows `start` has grown. */
static uint64_t growth_in(pid_t thread, const char *file, const char *start, uint64_t *known)
{
    const char *next = read_task_file(thread, file) ? text_after(text, start) : NULL;
    uint64_t before = *known;
    if (next)
        text_number(next, known);
    return *known - before;
}

/* "running", or the call's number and arguments, the stack pointer and the instruction pointer. */
static bool is_blocked(pid_t thread, struct instr_blocked *where)
{
    *where = (struct instr_blocked){0};
    for (const char *next = read_task_file(thread, "syscall") ? text : ""; (next = strchr(next, 'x'));) {
        where->stack = where->code;
        for (where->code = 0; *++next >= '0';)
            where->code = where->code << 4 | (uintptr_t)(*next >= 'a' ? *next - 'a' + 10 : *next - '0');
    }
    return where->code;
}

/* ---- Where a thread stands ---- */

/* A call of libc is shown as part of the function that makes it, and gives its name to the wait. */
static struct frame *walk_to_call(const struct location *location, const struct node *open_node,
                                  struct instr_blocked *where)
{
    static struct walk walk;
    where->memory = file_open("/proc/thread-self/mem", O_RDONLY);
    walk_take_blocked(&walk, open_node, where, location);
    call_sites_sample_blocked(open_node, where);
    file_close(where->memory);
    size_t in_libc = 0;
    while (in_libc < walk.inside && walk.steps[in_libc].module && walk.steps[in_libc].module->kind == MODULE_LIBC)
        in_libc++;
    return walk_frame(&walk, in_libc ? in_libc - 1 : 0, !in_libc);
}

static struct frame *frame_of_wait(struct location *location, struct instr_blocked *where)
{
    bool is_idle = location_idle_since(location);
    const struct node *open_node = is_idle ? location->root : load_acquire(location->top);
    if (is_idle || node_is_opaque(open_node) || !may_walk || !modules_try_hold())
        return frame_like((struct frame){.open_node = open_node});
    struct frame *frame = walk_to_call(location, open_node, where);
    modules_release();
    return frame;
}

/* NULL if the thread is running, or has done so while its stack was read. */
static struct frame *place_of(struct location *location, pid_t thread)
{
    struct instr_blocked where;
    uint64_t cpu;
    struct frame *frame = is_blocked(thread, &where) ? frame_of_wait(location, &where) : NULL;
    return frame && read_cpu_clock(thread, &cpu) && cpu == location->accounts.seen.cpu ? frame : NULL;
}

/* ---- The accounts ---- */

static void count_as_preemption(struct accounts *accounts, int64_t nanoseconds)
{
    accounts->seen.off_cpu -= nanoseconds;
    __atomic_fetch_add(&accounts->unplaced_preemption, nanoseconds, __ATOMIC_RELAXED);
}

/* The scheduler books a wait for a CPU only when it ends, so `off_cpu` may be too large for a while, and then negative.
 * What a hypervisor takes is in no account, but a thread that has never given up its CPU was not blocked. */
static void divide_time_off_cpu(struct location *location, pid_t thread)
{
    struct accounts *accounts = &location->accounts;
    struct last_poll *seen = &accounts->seen;
    seen->frame = place_of(location, thread);
    count_as_preemption(accounts, (int64_t)growth_in(thread, "schedstat", " ", &seen->run_delay));
    if (!seen->frame && (seen->off_cpu > WORTH_A_POLL || seen->off_cpu < -WORTH_A_POLL) &&
        !growth_in(thread, "status", "\nvoluntary_ctxt_switches:\t", &seen->voluntary_switches))
        count_as_preemption(accounts, seen->off_cpu);
}

/* A thread that lives for less than an interval is seen only by chance, so its first poll counts as a whole one. */
static void poll_first(struct location *location, pid_t thread, uint64_t cpu, uint64_t elapsed)
{
    struct last_poll *seen = &location->accounts.seen;
    *seen = (struct last_poll){.thread = thread, .cpu = cpu};
    seen->frame = place_of(location, thread);
    seen->off_cpu = seen->frame && elapsed > cpu ? (int64_t)(elapsed - cpu) : 0;
    growth_in(thread, "schedstat", " ", &seen->run_delay);
}

/* A rank that yields while it waits gets few samples, which would leave its preemption to the work that follows. */
static void settle_in_mpi(struct location *location)
{
    const struct node *top = load_acquire(location->top);
    struct frame *frame = node_is_opaque(top) && load_relaxed(location->accounts.unplaced_preemption) > 0
                              ? frame_like((struct frame){.open_node = top})
                              : NULL;
    if (frame)
        frame_add(frame, ITEM_PREEMPTED, accounts_take_preemption(&location->accounts, INT64_MAX));
}

/* True if the thread has something to do, but was blocked for a good part of the time. */
static bool poll_thread(struct location *location, uint64_t elapsed)
{
    struct accounts *accounts = &location->accounts;
    struct last_poll *seen = &accounts->seen;
    pid_t thread = load_acquire(accounts->thread);
    uint64_t cpu, before = seen->cpu;
    if (!thread || !read_cpu_clock(thread, &cpu))
        return false;
    if (thread != seen->thread || cpu < before) {
        poll_first(location, thread, cpu, elapsed);
        before = 0;
    } else {
        seen->off_cpu += (int64_t)elapsed - (int64_t)(cpu - before);
        seen->cpu = cpu;
        if (cpu != before || (seen->frame && location_idle_since(location) && seen->frame->open_node != location->root))
            seen->frame = NULL;
        if (!seen->frame && seen->off_cpu > WORTH_A_POLL)
            divide_time_off_cpu(location, thread);
    }
    bool counts = load_relaxed(locations_recording), was_blocked = seen->off_cpu > (int64_t)elapsed / 20;
    if (!counts) {
        seen->off_cpu = 0;
        accounts_take_preemption(accounts, INT64_MAX);
    } else if (seen->frame && seen->off_cpu > 0) {
        /* A library's thread that blocks outside any visit is waiting for work. */
        if (load_relaxed(accounts->librarys_thread) != thread || !node_is_root(seen->frame->open_node))
            frame_add(seen->frame, ITEM_BLOCKED, (uint64_t)seen->off_cpu);
        /* A thread that wakes may have to wait for a CPU, and get no sample before it blocks again. */
        uint64_t preempted = accounts_take_preemption(accounts, cpu != before ? SHORTEST_INTERVAL : 0);
        frame_add(seen->frame, ITEM_PREEMPTED, preempted);
        seen->off_cpu = 0;
    }
    if (counts && !location_idle_since(location))
        settle_in_mpi(location);
    if (cpu >= WORTH_A_FINE_SOURCE)
        instr_sampler_refine(&accounts->sampler_slot, thread, cpu);
    return counts && !location_idle_since(location) && was_blocked;
}

static uint64_t poll_threads(void)
{
    uint64_t now = clock_nanoseconds(), began = 0, ended = 0;
    if (!locations_are_measured())
        return SECOND;
    pid_t self = (pid_t)syscall(SYS_gettid);
    read_cpu_clock(self, &began);
    bool is_eventful = false;
    FOR_LOCATIONS(location)
        is_eventful |= poll_thread(location, now - last_round);
    last_round = now;
    read_cpu_clock(self, &ended);
    bool may_grow = interval < LONGEST_INTERVAL && interval < (now - first_round) / SHARE_OF_RUN;
    interval = is_eventful ? SHORTEST_INTERVAL : may_grow ? 2 * interval : interval;
    /* One costly round, as for a first perf event, is no reason for a long rest. */
    static uint64_t earlier_cost;
    uint64_t rest = (ended - began < earlier_cost ? ended - began : earlier_cost) * REST_PER_WORK;
    earlier_cost = ended - began;
    uint64_t mean = rest > interval ? rest : interval;
    /* Randomised, to avoid aliasing with the program's period. */
    return mean / 2 + (now * HASH_FACTOR >> 16) % mean;
}

void off_cpu_restart(void)
{
    first_round = last_round = clock_nanoseconds();
    interval = SHORTEST_INTERVAL;
    background_add_watch(SHORTEST_INTERVAL, poll_threads);
}

void off_cpu_start(void)
{
    may_walk = core_is_in_front();
    off_cpu_restart();
}
