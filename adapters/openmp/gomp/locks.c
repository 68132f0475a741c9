/* Locks and critical sections. libomp's either queue, which stalls when threads share a CPU, or sleep at once, and its
 * nestable ones belong to threads, not to tasks. */
#include "tasks.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define relax() __builtin_ia32_pause()
#else
#define relax() __asm__ volatile("")
#endif

/* It fits omp_lock_t, and the zeroed word that GCC keeps for each name of a critical section. */
typedef atomic_int mutex;
enum { FREE, TAKEN, TAKEN_WITH_SLEEPERS };

/* Code that was compiled for libomp may share the program's locks. The first answer holds, even if it was needed before
 * this library's constructor. */
static bool keeps_locks(void)
{
    static _Atomic enum { UNDECIDED, OWN, OF_LIBOMP } locks;
    if (unlikely(!locks))
        locks = start_up.imitates ? OWN : OF_LIBOMP;
    return locks == OWN;
}

INSTR_THREAD_LOCAL int locks_held;

static void futex(mutex *lock, int operation, int value)
{
    int error = errno;
    syscall(SYS_futex, lock, operation, value, NULL);
    errno = error;
}

static bool seize(mutex *lock)
{
    return atomic_compare_exchange_strong(lock, &(int){FREE}, TAKEN);
}

/* Each look takes the cache line from the holder, so they grow rarer. */
__attribute__((noinline)) static void take_slow(mutex *lock)
{
    enum { SHORTEST_PAUSE = 8, LONGEST_PAUSE = 512 };
    for (int pause = SHORTEST_PAUSE; pause <= LONGEST_PAUSE; pause *= 2) {
        for (int i = 0; i < pause; i++)
            relax();
        if (*lock == FREE && seize(lock))
            return;
    }
    while (atomic_exchange(lock, TAKEN_WITH_SLEEPERS) != FREE)
        futex(lock, FUTEX_WAIT_PRIVATE, TAKEN_WITH_SLEEPERS);
}

static bool try_to_take(mutex *lock)
{
    bool is_taken = seize(lock);
    locks_held += is_taken;
    return is_taken;
}

static int take(mutex *lock)
{
    locks_held++;
    if (unlikely(!seize(lock)))
        take_slow(lock);
    return 0;
}

static int give_up(mutex *lock)
{
    if (unlikely(atomic_exchange(lock, FREE) == TAKEN_WITH_SLEEPERS))
        futex(lock, FUTEX_WAKE_PRIVATE, 1);
    locks_held--;
    return 0;
}

static int make_free(mutex *lock)
{
    atomic_init(lock, FREE);
    return 0;
}

/* Defines the entry point `name`, which gives `own` or passes `lock` on to libomp's function `routine`. */
#define LOCK_ENTRY(version, name, routine, own)                          \
    ENTRY(version, int, name, void *lock)                                \
    {                                                                    \
        return keeps_locks() ? own : ORIGINAL_LIKE(name, routine)(lock); \
    }

#define SIMPLE(routine, own) \
    LOCK_ENTRY("OMP_3.0", routine, routine, own) LOCK_ENTRY("OMP_3.0", routine##_, routine, own)

SIMPLE(omp_init_lock, make_free(lock))
SIMPLE(omp_destroy_lock, 0)
SIMPLE(omp_set_lock, take(lock))
SIMPLE(omp_test_lock, try_to_take(lock))
SIMPLE(omp_unset_lock, give_up(lock))

/* Nestable locks */

/* It fits C's omp_nest_lock_t. Fortran's has room for a pointer only. */
struct nestable {
    mutex lock;
    int depth;
    const struct task *_Atomic owner;
};

static int nestable_start(struct nestable *nestable)
{
    *nestable = (struct nestable){0};
    return 0;
}

/* The new depth, or 0. */
static int nestable_take(struct nestable *nestable, bool waits)
{
    const struct task *task = own_task();
    if (nestable->owner != task) {
        if (waits)
            take(&nestable->lock);
        else if (!try_to_take(&nestable->lock))
            return 0;
        atomic_store_explicit(&nestable->owner, task, memory_order_relaxed);
    }
    return ++nestable->depth;
}

static int nestable_give_up(struct nestable *nestable)
{
    if (--nestable->depth)
        return 0;
    atomic_store_explicit(&nestable->owner, NULL, memory_order_relaxed);
    return give_up(&nestable->lock);
}

#define POINTED_TO(lock) (*(struct nestable **)(lock))
#define NESTABLE(routine, how, ...)                                   \
    LOCK_ENTRY("OMP_3.0", routine, routine, how(lock, ##__VA_ARGS__)) \
    LOCK_ENTRY("OMP_3.0", routine##_, routine, how(POINTED_TO(lock), ##__VA_ARGS__))

NESTABLE(omp_set_nest_lock, nestable_take, true)
NESTABLE(omp_test_nest_lock, nestable_take, false)
NESTABLE(omp_unset_nest_lock, nestable_give_up)

LOCK_ENTRY("OMP_3.0", omp_init_nest_lock, omp_init_nest_lock, nestable_start(lock))
LOCK_ENTRY("OMP_3.0", omp_destroy_nest_lock, omp_destroy_nest_lock, 0)
LOCK_ENTRY("OMP_3.0", omp_init_nest_lock_, omp_init_nest_lock,
           (POINTED_TO(lock) = allocate_or_exit(sizeof(struct nestable)), 0))
LOCK_ENTRY("OMP_3.0", omp_destroy_nest_lock_, omp_destroy_nest_lock, (free(POINTED_TO(lock)), 0))

/* Critical and atomic sections */

static struct {
    _Alignas(64) mutex unnamed_critical;
    _Alignas(64) mutex atomic;
} common;

static void tell(enum exclusion_step step, const mutex *lock)
{
    if (instr_openmp_exclusion)
        instr_openmp_exclusion(step, lock != &common.atomic, lock);
}

static int section_begin(mutex *lock)
{
    tell(EXCLUSION_WANTED, lock);
    take(lock);
    tell(EXCLUSION_TAKEN, lock);
    return 0;
}

static int section_end(mutex *lock)
{
    give_up(lock);
    tell(EXCLUSION_GIVEN_UP, lock);
    return 0;
}

#define SECTION(name, which)                                                 \
    LOCK_ENTRY("GOMP_1.0", name##_start, name##_start, section_begin(which)) \
    LOCK_ENTRY("GOMP_1.0", name##_end, name##_end, section_end(which))

SECTION(GOMP_critical, &common.unnamed_critical)
SECTION(GOMP_critical_name, lock)
SECTION(GOMP_atomic, &common.atomic)
