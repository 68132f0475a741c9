#include "base/clock.h"

#include "base/files.h"
#include "base/settings.h"

#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool clock_uses_counter;
struct moment clock_origin;
static uint64_t epoch_offset, read_cost;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static uint64_t read_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static uint64_t read_date(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t clock_nanoseconds(void)
{
    return read_monotonic() + epoch_offset;
}

uint64_t instr_now(void)
{
    return clock_now();
}

/* Reads `inner` between two readings of `outer`, several times, and keeps the try that was disturbed least. */
static struct moment read_both(uint64_t (*outer)(void), uint64_t (*inner)(void))
{
    struct moment best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int try = 0; try < 8; try++) {
        uint64_t before = outer(), middle = inner(), width = outer() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct moment){before + width / 2, middle};
        }
    }
    return best;
}

struct moment clock_moment(void)
{
    if (clock_uses_counter)
        return read_both(instr_now, clock_nanoseconds);
    uint64_t now = clock_nanoseconds();
    return (struct moment){now, now};
}

static bool can_use_counter(void)
{
    char source[32] = "";
    file_read(AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    return counter_is_steady(source);
}

static uint64_t measure_read_cost(void)
{
    enum { READS = 8 };
    uint64_t least = UINT64_MAX;
    for (int try = 0; try < 4; try++) {
        uint64_t first = clock_now(), last = first;
        for (int read = 0; read < READS; read++)
            last = clock_now();
        least = last - first < least ? last - first : least;
    }
    return least / READS + 1;
}

void clock_start(void)
{
    struct moment date = read_both(read_monotonic, read_date);
    epoch_offset = date.nanoseconds - date.ticks;
    clock_uses_counter = strcmp(settings.timer, "auto") == 0 && can_use_counter();
    read_cost = measure_read_cost();
    clock_origin = clock_moment();
}

uint64_t moment_between(struct moment first, struct moment last, uint64_t tick)
{
    if (tick <= first.ticks || tick >= last.ticks)
        return tick <= first.ticks ? first.nanoseconds : last.nanoseconds;
    return first.nanoseconds + (uint64_t)((unsigned __int128)(tick - first.ticks) *
                                          (last.nanoseconds - first.nanoseconds) / (last.ticks - first.ticks));
}

uint64_t clock_ticks_in(uint64_t nanoseconds)
{
    uint64_t ticks = clock_now() - clock_origin.ticks;
    return (uint64_t)((unsigned __int128)nanoseconds * ticks / (clock_nanoseconds() - clock_origin.nanoseconds + 1));
}

uint64_t clock_read_cost(void)
{
    return read_cost;
}

bool clock_add_cpu_time(clockid_t clock, uint64_t *sum)
{
    struct timespec time;
    if (syscall(SYS_clock_gettime, clock, &time) != 0)
        return false;
    *sum += (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
    return true;
}

void clock_sleep(uint64_t nanoseconds)
{
    struct timespec left = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    while (syscall(SYS_nanosleep, &left, &left) != 0) {
    }
}

bool lock_take_within(struct lock *lock, unsigned milliseconds)
{
    enum { PAUSES_PER_MILLISECOND = 4 };
    for (unsigned pauses = milliseconds * PAUSES_PER_MILLISECOND; !lock_try(lock); pauses--) {
        if (!pauses)
            return false;
        clock_sleep(MILLISECOND / PAUSES_PER_MILLISECOND);
    }
    return true;
}
