/* Tasks that wait their turn in a team of one. */
#include "tasks.h"

#include <stdlib.h>

struct postponed {
    struct postponed *next;
    body_function *body;
    void *data;
    unsigned flags;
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
    *child = (struct postponed){child, body, aligned(child + 1, alignment), flags | POSTPONED};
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
        task_run_at_once(task, child->body, child->data, child->flags);
        task->heritage.backlog->unfinished--;
        free(child);
    }
}

void task_hand_over(struct task *task)
{
    append(task->parent, task->postponed);
    task->postponed = NULL;
}
