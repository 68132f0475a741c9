/* libomp keeps one request to cancel for each team, and aborts if it is asked about another kind than that. It also
 * takes a work-sharing construct with a task reduction for a taskgroup, which hides the program's own. */
#include "tasks.h"

/* Whether libomp may be told as well, and so drop the tasks that have not started. */
static bool cancel_group(struct taskgroup *group)
{
    if (!group)
        return true;
    group->is_cancelled = true;
    return !group->has_objects;
}

static bool is_requested(enum cancel_kind kind)
{
    return ORIGINAL(kmp_get_cancellation_status)(__builtin_ffs(kind));
}

ENTRY("GOMP_4.0", bool, GOMP_cancellation_point, enum cancel_kind kind)
{
    if (!start_up.cancels)
        return false;
    const struct taskgroup *group = own_task()->heritage.group;
    if (kind != CANCEL_TASKGROUP)
        return is_requested(kind);
    return (group ? group->is_cancelled : is_requested(kind)) || is_requested(CANCEL_PARALLEL);
}

ENTRY("GOMP_4.0", bool, GOMP_cancel, enum cancel_kind kind, bool condition)
{
    if (!condition || !start_up.cancels)
        return GOMP_cancellation_point(kind);
    if (kind == CANCEL_TASKGROUP && !cancel_group(own_task()->heritage.group))
        return true;
    /* In a team of one, libomp would never withdraw the request. */
    return (kind != CANCEL_TASKGROUP && LIBOMP_QUERY(omp_get_num_threads) == 1) || ORIGINAL(GOMP_cancel)(kind, true);
}

/* Only libomp's plain barrier withdraws the request to cancel a loop, which would otherwise hit the next one too. */
ENTRY("GOMP_4.0", bool, GOMP_barrier_cancel, void)
{
    task_catch_up(own_task());
    if (ORIGINAL(GOMP_barrier_cancel)())
        return true;
    if (!start_up.cancels)
        return false;
    if (instr_openmp_ignore_next)
        instr_openmp_ignore_next();
    ORIGINAL(GOMP_barrier)();
    return false;
}
