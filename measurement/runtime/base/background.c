#include "base/background.h"

#include "base/clock.h"
#include "base/zombies.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PERIODIC_SECONDS = 10, MOST_WATCHES = 2 };
enum { ORDER_WORK = 1, ORDER_QUIT = 2 };

static uint64_t (*task)(void);
static void (*periodic_task)(void);
static uint64_t task_due = UINT64_MAX, periodic_due = UINT64_MAX; /* they outlast a thread */
static struct watch {
    uint64_t (*work)(void);
    uint64_t due;
} watches[MOST_WATCHES];
static size_t watch_count;
static uint32_t orders;
pid_t background_thread_id;

static void give_order(uint32_t order)
{
    __atomic_fetch_or(&orders, order, __ATOMIC_RELEASE);
    syscall(SYS_futex, &orders, FUTEX_WAKE_PRIVATE, 1);
}

void background_wake(void)
{
    give_order(ORDER_WORK);
}

static void await_orders(uint64_t until)
{
    uint64_t now = clock_nanoseconds(), nap = until > now ? until - now : 0;
    struct timespec wait = {(time_t)(nap / SECOND), (long)(nap % SECOND)};
    syscall(SYS_futex, &orders, FUTEX_WAIT_PRIVATE, 0, &wait);
}

void background_quit(void)
{
    give_order(ORDER_QUIT);
}

/* A thread that ends by a system call of its own is not seen by any wrapper. After the last, this one would keep the
 * process alive for ever. */
static void end_with_program(void)
{
    int status;
    if (!is_sole_survivor(&status))
        return;
    if (task)
        task();
    syscall(SYS_exit_group, status);
}

static uint64_t earlier(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

void background_work(bool has_own_descriptors)
{
    if (!has_own_descriptors)
        watch_count = 0;
    uint64_t check_due = clock_nanoseconds() + SECOND;
    for (uint32_t given = 0; !(given & ORDER_QUIT);) {
        uint64_t due = earlier(earlier(task_due, periodic_due), check_due);
        for (size_t i = 0; i < watch_count; i++)
            due = earlier(due, watches[i].due);
        await_orders(due);
        given = __atomic_exchange_n(&orders, 0, __ATOMIC_ACQ_REL);
        uint64_t now = clock_nanoseconds();
        if (now >= check_due) {
            end_with_program();
            check_due = now + SECOND;
        }
        for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
            if (now >= watch->due) {
                uint64_t delay = watch->work();
                watch->due = clock_nanoseconds() + delay;
            }
        }
        bool is_task_due = task && (given & ORDER_WORK || now >= task_due);
        if (periodic_task && (is_task_due || now >= periodic_due)) {
            periodic_task();
            periodic_due = now + (uint64_t)PERIODIC_SECONDS * SECOND;
        }
        if (is_task_due) {
            uint64_t delay = task();
            task_due = clock_nanoseconds() + delay;
        }
    }
}

void background_add_task(uint64_t first_delay, uint64_t (*work)(void))
{
    task = work;
    task_due = clock_nanoseconds() + first_delay;
}

void background_add_periodic(void (*periodic)(void))
{
    periodic_task = periodic;
    periodic_due = clock_nanoseconds() + (uint64_t)PERIODIC_SECONDS * SECOND;
}

void background_add_watch(uint64_t first_delay, uint64_t (*watch)(void))
{
    watches[watch_count++] = (struct watch){watch, clock_nanoseconds() + first_delay};
}

void background_forget_work(void)
{
    task = NULL;
    periodic_task = NULL;
    task_due = periodic_due = UINT64_MAX;
    watch_count = 0;
    orders = 0;
    background_thread_id = 0;
}

bool background_is_caller(void)
{
    return syscall(SYS_gettid) == load_relaxed(background_thread_id);
}

bool background_is_needed(void)
{
    return task || periodic_task;
}
