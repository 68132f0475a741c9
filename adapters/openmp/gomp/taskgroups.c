/* Taskgroups. One in an unreal task is only counted, as long as nothing is deferred inside it. */
#include "tasks.h"

#include <stdlib.h>

static bool keeps_groups(void)
{
    return start_up.cancels && start_up.imitates;
}

ENTRY("GOMP_4.0", void, GOMP_taskgroup_start, void)
{
    struct task *task = own_task();
    if (keeps_groups()) {
        struct taskgroup *group = allocate_or_exit(sizeof *group);
        group->outer = task->heritage.group;
        task->heritage.group = group;
        task_make_real(task);
    }
    if (task_is_lazy(task))
        task->unreal_groups++;
    else
        ORIGINAL(GOMP_taskgroup_start)();
}

void taskgroup_end(const void *code)
{
    struct task *task = own_task();
    task_catch_up(task);
    if (task_is_lazy(task)) {
        task->unreal_groups--;
        note_empty_wait(true, code);
        return;
    }
    ON_BEHALF_OF(code, ORIGINAL(GOMP_taskgroup_end)());
    if (keeps_groups()) {
        struct taskgroup *group = task->heritage.group;
        task->heritage.group = group->outer;
        free(group);
    }
}

ENTRY("GOMP_4.0", void, GOMP_taskgroup_end, void)
{
    taskgroup_end(__builtin_return_address(0));
}

ENTRY("GOMP_5.0", void, GOMP_taskgroup_reduction_register, word *reductions)
{
    task_make_real(own_task());
    ORIGINAL(GOMP_taskgroup_reduction_register)(reductions);
}
