/* Tasks that wait their turn in a team of one. */
#include "tasks.h"

#include <stdlib.h>

struct task_settings {
    int threads, dynamic, active_levels, device, schedule, chunk;
};

struct postponed {
    struct postponed *next;
    body_function *body;
    void *data;
    unsigned flags;
    struct task_settings settings; /* with 0 threads while they are its parent's */
};

static void append(struct task *task, struct postponed *ring)
{
    struct postponed *last = task->postponed;
    if (last) {
        struct postponed *first = last->next;
        last->next = ring->next;
        ring->next = first;
    }
    task->postponed = ring;
}

void task_postpone(struct task *parent, body_function *body, void *data, copy_function *copy, long size, long alignment,
                   unsigned flags)
{
    struct postponed *child = allocate_or_exit(sizeof *child + size + alignment);
    *child = (struct postponed){child, body, aligned(child + 1, alignment), flags | POSTPONED, {0}};
    copy_data(child->data, data, copy, size);
    parent->heritage.backlog->unfinished++;
    append(parent, child);
}

void task_run_postponed(struct task *task)
{
    while (task->postponed) {
        struct postponed *child = task->postponed->next;
        if (child == task->postponed)
            task->postponed = NULL;
        else
            task->postponed->next = child->next;
        task_run_with(task, child->body, child->data, child->flags, child->settings.threads ? &child->settings : NULL);
        task->heritage.backlog->unfinished--;
        free(child);
    }
}

void task_hand_over(struct task *task)
{
    append(task->parent, task->postponed);
    task->postponed = NULL;
}

static struct task_settings settings_now(void)
{
    struct task_settings now = {.threads = LIBOMP_QUERY(omp_get_max_threads),
                                .dynamic = LIBOMP_QUERY(omp_get_dynamic),
                                .active_levels = LIBOMP_QUERY(omp_get_max_active_levels),
                                .device = LIBOMP_QUERY(omp_get_default_device)};
    ORIGINAL(omp_get_schedule)(&now.schedule, &now.chunk);
    return now;
}

void task_will_change_setting(void)
{
    struct task *task = own_task();
    for (struct postponed *child = task->postponed; child; child = child->next == task->postponed ? NULL : child->next)
        if (!child->settings.threads)
            child->settings = settings_now();
    task_make_real(task);
}

void task_settings_apply(const struct task_settings *settings)
{
    ORIGINAL_LIKE(omp_set_num_threads, omp_set_num_threads)(settings->threads);
    ORIGINAL_LIKE(omp_set_num_threads, omp_set_dynamic)(settings->dynamic);
    ORIGINAL_LIKE(omp_set_num_threads, omp_set_max_active_levels)(settings->active_levels);
    ORIGINAL_LIKE(omp_set_num_threads, omp_set_default_device)(settings->device);
    ORIGINAL(omp_set_schedule)(settings->schedule, settings->chunk);
}
