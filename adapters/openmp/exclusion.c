/* Mutual exclusion: critical, ordered and atomic, and the lock routines. */
#include "callbacks.h"
#include "interpose.h"
#include "own_events.h"

static struct exclusion {
    enum construct whole, body;
} exclusion_of(ompt_mutex_t kind)
{
    switch (kind) {
    case ompt_mutex_critical:
        return (struct exclusion){CONSTRUCT_CRITICAL, CONSTRUCT_CRITICAL_BODY};
    case ompt_mutex_ordered:
        return (struct exclusion){CONSTRUCT_ORDERED, CONSTRUCT_ORDERED_BODY};
    case ompt_mutex_atomic:
        return (struct exclusion){CONSTRUCT_ATOMIC, CONSTRUCT_NONE};
    default:
        return (struct exclusion){CONSTRUCT_NONE, CONSTRUCT_NONE};
    }
}

void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t lock, const void *code)
{
    (void)hint, (void)implementation, (void)lock;
    enum construct whole = exclusion_of(kind).whole;
    struct task *task = whole ? current_task() : NULL;
    if (task)
        scope_open(task, whole, task_place(task, code), instr_now());
}

void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *code)
{
    (void)code;
    struct exclusion exclusion = exclusion_of(kind);
    struct task *task = exclusion.body ? current_task() : NULL;
    struct scope *whole = task ? scope_find(task, exclusion.whole) : NULL;
    if (!whole)
        return;
    uint64_t time = instr_now();
    /* The release is reported when the next thread may hold the lock already, so the turn is kept here. */
    if (kind == ompt_mutex_critical && whole->region && instr_lock_taken((void *)(uintptr_t)lock).order)
        whole->turn = instr_lock_leaving((void *)(uintptr_t)lock);
    INSTR_TRACE_LOCK(LOCK_ACQUIRE, time, PARADIGM_OPENMP, whole->turn);
    scope_open(task, exclusion.body, whole->code, time);
}

void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void *code)
{
    (void)code, (void)lock;
    struct exclusion exclusion = exclusion_of(kind);
    struct task *task = exclusion.whole ? current_task() : NULL;
    struct scope *whole = task ? scope_find(task, exclusion.whole) : NULL;
    if (!whole)
        return;
    uint64_t time = instr_now();
    if (whole->turn.order) {
        scope_close(task, scope_find(task, exclusion.body), time);
        INSTR_TRACE_LOCK(LOCK_RELEASE, time, PARADIGM_OPENMP, whole->turn);
    }
    scope_close(task, whole, time);
}

__attribute__((flatten)) void instr_openmp_exclusion(enum exclusion_step step, bool is_critical, const void *lock)
{
    ompt_mutex_t kind = is_critical ? ompt_mutex_critical : ompt_mutex_atomic;
    if (step == EXCLUSION_WANTED)
        on_mutex_acquire(kind, 0, 0, (uintptr_t)lock, NULL);
    else if (step == EXCLUSION_TAKEN)
        on_mutex_acquired(kind, (uintptr_t)lock, NULL);
    else
        on_mutex_released(kind, (uintptr_t)lock, NULL);
}

/* The lock routines are wrapped, as the runtime reports neither the end of a failed test nor the start of a release. */

typedef int lock_routine(void *lock);

static int acquire(enum construct routine, lock_routine *original, void *lock, bool may_fail)
{
    instr_region region = construct_region(routine);
    bool recorded = instr_enter(region, instr_now());
    int result = original(lock);
    if (!recorded)
        return result;
    uint64_t time = instr_now();
    if (!may_fail || result)
        INSTR_TRACE_LOCK(LOCK_ACQUIRE, time, PARADIGM_OPENMP, instr_lock_taken(lock));
    instr_leave(region, time);
    return result;
}

static int release(enum construct routine, lock_routine *original, void *lock)
{
    instr_region region = construct_region(routine);
    uint64_t time = instr_now();
    bool recorded = instr_enter(region, time);
    struct instr_lock_turn turn = instr_lock_leaving(lock);
    if (recorded)
        INSTR_TRACE_LOCK(LOCK_RELEASE, time, PARADIGM_OPENMP, turn);
    int result = original(lock);
    if (recorded)
        instr_leave(region, instr_now());
    return result;
}

/* With libgomp's symbol version and with libomp's. A call without one might bind to libgomp's obsolete locks. Each goes
 * on to the library that has made the lock. */
#define WRAP_FOR(library, symbol, version, original, how, routine, ...)                                         \
    __asm__(".symver " #symbol "_for_" #library ", " #symbol version);                                          \
    INSTR_EXPORT lock_routine symbol##_for_##library;                                                           \
    int symbol##_for_##library(void *lock)                                                                      \
    {                                                                                                           \
        return how(CONSTRUCT_##routine, ORIGINAL_NAMED(symbol##_for_##library, original), lock, ##__VA_ARGS__); \
    }
#define WRAP(symbol, ...)                                        \
    WRAP_FOR(libgomp, symbol, "@@OMP_3.0", #symbol, __VA_ARGS__) \
    WRAP_FOR(libomp, symbol, "@VERSION", #symbol "@VERSION", __VA_ARGS__)
#define C_AND_FORTRAN(how, routine, ...) \
    WRAP(routine, how, routine, ##__VA_ARGS__) WRAP(routine##_, how, routine, ##__VA_ARGS__)

C_AND_FORTRAN(acquire, omp_set_lock, false)
C_AND_FORTRAN(acquire, omp_set_nest_lock, false)
C_AND_FORTRAN(acquire, omp_test_lock, true)
C_AND_FORTRAN(acquire, omp_test_nest_lock, true)
C_AND_FORTRAN(release, omp_unset_lock)
C_AND_FORTRAN(release, omp_unset_nest_lock)
