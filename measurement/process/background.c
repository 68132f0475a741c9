#include "process/background.h"

#include "array.h"
#include "clock.h"
#include "location.h"
#include "process/originals.h"
#include "signal_mask.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { STACK_SIZE = 256 << 10, MARGIN = 16 << 10, CLOSE_UNSHARED = 2, CHORE_SECONDS = 10 };
enum order { ORDER_NONE, ORDER_WORK, ORDER_QUIT };

static uint64_t (*task)(void);
static void (*regular_chore)(void);
static uint64_t delay;
static uint32_t order;

static void give_order(enum order given)
{
    publish(order, given);
    syscall(SYS_futex, &order, FUTEX_WAKE_PRIVATE, 1);
}

void background_wake(void)
{
    if (peek(order) != ORDER_QUIT)
        give_order(ORDER_WORK);
}

static int serve(void *unused)
{
    (void)unused;
    syscall(SYS_prctl, PR_SET_NAME, "instr");
#ifdef SYS_close_range
    syscall(SYS_close_range, 0, ~0U, CLOSE_UNSHARED);
#endif
    for (;;) {
        uint64_t nap =
            regular_chore && (!task || delay / SECOND >= CHORE_SECONDS) ? (uint64_t)CHORE_SECONDS * SECOND : delay;
        struct timespec wait = {(time_t)(nap / SECOND), (long)(nap % SECOND)};
        syscall(SYS_futex, &order, FUTEX_WAIT_PRIVATE, ORDER_NONE, &wait);
        enum order given = __atomic_exchange_n(&order, ORDER_NONE, __ATOMIC_ACQ_REL);
        if (given == ORDER_QUIT)
            return 0;
        if (regular_chore)
            regular_chore();
        if (task)
            delay = given == ORDER_WORK || nap == delay ? task() : delay - nap;
    }
}

#ifdef __x86_64__
/* Another library's version of one of these, such as a sanitizer's, would need real thread-local data. */
static bool calls_reach_libc(void)
{
#define FUNCTION(name)      \
    {                       \
#name, (void *)name \
    }
    const struct {
        const char *name;
        void *in_use;
    } functions[] = {FUNCTION(syscall), FUNCTION(clock_gettime), FUNCTION(memcpy), FUNCTION(memmove), FUNCTION(memset),
                     FUNCTION(memcmp),  FUNCTION(strlen),        FUNCTION(strcmp), FUNCTION(strncmp), FUNCTION(strchr)};
    for (size_t i = 0; i < LENGTH(functions); i++)
        if (functions[i].in_use != libc_function(functions[i].name))
            return false;
    return true;
}

/* By the ABI, thread-local data lies just below the thread pointer, which points to itself. */
static bool start_hidden(void)
{
    size_t below = ((uintptr_t)__builtin_thread_pointer() - (uintptr_t)&errno + MARGIN) & -(size_t)MARGIN;
    char *memory = calls_reach_libc() ? mmap(NULL, STACK_SIZE + below + MARGIN, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)
                                      : MAP_FAILED;
    if (memory == MAP_FAILED)
        return false;
    void **thread_pointer = (void **)(memory + STACK_SIZE + below);
    *thread_pointer = thread_pointer;
    return clone(serve, memory + STACK_SIZE,
                 CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS, NULL,
                 NULL, thread_pointer, NULL) > 0;
}
#else
#define start_hidden() false
#endif

static void *serve_openly(void *unused)
{
    current_location = &location_unmeasured;
    serve(unused);
    return NULL;
}

static void quit(void *unused)
{
    (void)unused;
    give_order(ORDER_QUIT);
}

/* An ordinary thread must end with the main thread, or it would keep the process alive. */
static void start_openly(void)
{
    pthread_key_t main_thread_end;
    pthread_t thread;
    if (pthread_key_create(&main_thread_end, quit) == 0 && pthread_setspecific(main_thread_end, &order) == 0 &&
        pthread_create(&thread, NULL, serve_openly, NULL) == 0)
        pthread_detach(thread);
}

void background_add_chore(void (*chore)(void))
{
    regular_chore = chore;
}

void background_start(uint64_t first_delay, uint64_t (*work)(void))
{
    if (!work && !regular_chore)
        return;
    task = work;
    delay = first_delay;
    signal_mask mask = signals_hold(~(signal_mask)0);
    if (!start_hidden())
        start_openly();
    signals_restore(mask);
}
