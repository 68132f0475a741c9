/* Time. Events are stamped in ticks: those of the CPU's counter where that is steady, else
 * nanoseconds. All arithmetic is on integers, as the program may trap or inspect floating-point exceptions. Safe in
 * signal handlers. */
#pragma once

#include "arch/cpu.h"
#include "base/atomics.h"

#include <sys/time.h>
#include <time.h>

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND, SECOND = 1000 * MILLISECOND };

extern bool clock_uses_counter;

/* Nanoseconds since 1970 as this host saw them at the start; later changes to the date do not move it. */
uint64_t clock_nanoseconds(void);

static inline uint64_t clock_now(void)
{
    return likely(clock_uses_counter) ? read_counter() : clock_nanoseconds();
}

/* One moment on both scales. Two of them give the length of a tick. */
struct moment {
    uint64_t ticks, nanoseconds;
};

extern struct moment clock_origin;
void clock_start(void);
struct moment clock_moment(void);

/* The nanoseconds of a tick, which counts as lying between two moments. */
uint64_t moment_between(struct moment first, struct moment last, uint64_t tick);

uint64_t clock_ticks_in(uint64_t nanoseconds);
uint64_t clock_read_cost(void); /* in ticks */
/* Adds a CPU-time clock's reading, in nanoseconds. False if its thread has ended. */
bool clock_add_cpu_time(clockid_t clock, uint64_t *sum);

static inline uint64_t nanoseconds_in(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

void clock_sleep(uint64_t nanoseconds);

/* For callers that may have interrupted the holder, or cannot know that it is alive. False on a timeout. */
bool lock_take_within(struct lock *lock, unsigned milliseconds);
