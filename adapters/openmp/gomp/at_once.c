/* Tasks that run at once, and making them real. */
#include "tasks.h"

__attribute__((noinline)) static void begin_in_libomp(struct task *task, bool is_final)
{
    enum { IS_TIED = 1, IS_FINAL = 2, SIZE = 64 /* room for kmp_task_t */ };
    int32_t thread = thread_in_libomp();
    task->is_unreal = task->is_in_unreal_group = false;
    task->in_libomp =
        ORIGINAL(__kmpc_omp_task_alloc)(&nowhere, thread, IS_TIED | (is_final ? IS_FINAL : 0), SIZE, 0, NULL);
    if (instr_openmp_ignore_next)
        instr_openmp_ignore_next();
    ORIGINAL(__kmpc_omp_task_begin_if0)(&nowhere, thread, task->in_libomp);
    for (; task->unreal_groups; task->unreal_groups--)
        ORIGINAL(GOMP_taskgroup_start)();
}

/* Ancestors matter only for their groups, which must hold what this task defers. */
static void begin_with_ancestors(struct task *task)
{
    if (task->is_in_unreal_group)
        begin_with_ancestors(task->parent);
    begin_in_libomp(task, false);
}

bool task_is_lazy(const struct task *task)
{
    return task->is_unreal && task->heritage.level == LIBOMP_QUERY(omp_get_level);
}

bool task_make_real(struct task *task)
{
    if (task_is_lazy(task))
        begin_with_ancestors(task);
    return !task->is_unreal;
}

void note_empty_wait(bool is_group, const void *code)
{
    if (instr_openmp_empty_wait)
        instr_openmp_empty_wait(is_group, code);
}

static inline __attribute__((always_inline)) void run(struct task *parent, body_function *body, void *data,
                                                      unsigned flags, const struct task_settings *settings)
{
    struct task *outer = running_task;
    struct task task = {
        .heritage = parent->heritage,
        .is_final = flags & FINAL || parent->is_final,
        .is_unreal = true,
        .is_in_unreal_group = parent->is_in_unreal_group || parent->unreal_groups,
        .parent = parent,
    };
    running_task = &task;
    /* Code that was compiled for libomp may be called, and needs the task. */
    if (unlikely(!start_up.imitates))
        begin_in_libomp(&task, flags & FINAL);
    if (settings && task_make_real(&task))
        task_settings_apply(settings);
    if (likely(instr_openmp_task))
        instr_openmp_task(body, data, flags & UNTIED);
    else
        body(data);
    if (unlikely(task.postponed))
        (flags & POSTPONED && task.is_unreal ? task_hand_over : task_run_postponed)(&task);
    if (unlikely(task.in_libomp))
        ORIGINAL(__kmpc_omp_task_complete_if0)(&nowhere, thread_in_libomp(), task.in_libomp);
    running_task = outer;
}

void task_run_at_once(struct task *parent, body_function *body, void *data, unsigned flags)
{
    run(parent, body, data, flags, NULL);
}

void task_run_with(struct task *parent, body_function *body, void *data, unsigned flags,
                   const struct task_settings *settings)
{
    run(parent, body, data, flags, settings);
}
