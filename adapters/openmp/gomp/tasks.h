/* The stand-in's own record of each running task.
 *
 * At once  A task that libgomp would not defer is a call here too, as libomp takes several times as long over it.
 * Real     libomp learns of such a task, and of its taskgroups, only when it defers a child or changes a setting. Until
 *          then the task that is beneath it stands in. All other tasks are real from the start.
 * Alone    libomp defers nothing in a team of one, so a chain in which each task makes the next would use up the stack.
 *          There an unreal task's children are postponed instead, until it waits or ends. They run in the order
 *          of their making, which meets all dependences. So are any task's while the thread holds a lock.
 * Threads  GCC's tasks never change threads, so a record lies on the stack and only its thread uses it.
 */
#pragma once

#include "own_events.h"
#include "stand_in.h"

enum task_flag {
    UNTIED = 1 << 0,
    FINAL = 1 << 1,
    HAS_DEPENDENCES = 1 << 3,
    COUNTS_UP = 1 << 8,
    BY_GRAIN_SIZE = 1 << 9,
    DEFERRED = 1 << 10,
    NO_GROUP = 1 << 11,
    HAS_REDUCTION = 1 << 12,
    STRICT = 1 << 14,
    POSTPONED = 1 << 30, /* not GCC's */
};

/* What a team shares. It starts zeroed. */
struct backlog {
    _Alignas(64) atomic_int unfinished; /* deferred tasks */
};

/* What a task hands down to its children. */
struct heritage {
    struct taskgroup *group; /* the innermost, or NULL */
    struct backlog *backlog; /* NULL where tasks are not counted */
    int level, team_size;
};

/* An initial, implicit or explicit task. */
struct task {
    struct heritage heritage;
    bool is_final;     /* libomp is told only where it must: it would carry this into a nested team of one */
    bool has_deferred; /* a child, ever */

    /* Of one that runs at once. */
    bool is_unreal;
    bool is_in_unreal_group;      /* one of an ancestor's */
    bool has_postponed_dependent; /* a child with dependences, ever */
    unsigned unreal_groups;
    struct task *parent;
    void *in_libomp;
    struct postponed *postponed; /* the last of a ring, or NULL */
};

/* NULL for a thread's initial task. */
extern INSTR_THREAD_LOCAL struct task *running_task;
extern INSTR_THREAD_LOCAL struct task initial_task;

/* Critical sections count too. */
extern INSTR_THREAD_LOCAL int locks_held;

static inline struct task *own_task(void)
{
    return likely(running_task) ? running_task : &initial_task;
}

static inline void *aligned(void *room, long alignment)
{
    return (void *)(((word)room + alignment - 1) & -(word)alignment);
}

/* `copy` may be NULL. */
static inline void copy_data(void *to, void *from, copy_function *copy, long size)
{
    if (copy)
        copy(to, from);
    else if (size)
        memcpy(to, from, size);
}

/* Has the adapter name what libomp reports during `call` after the construct at `code`. */
#define ON_BEHALF_OF(code, call)                                                      \
    do {                                                                              \
        void *noted = instr_openmp_call_begin ? instr_openmp_call_begin(code) : NULL; \
        call;                                                                         \
        if (noted)                                                                    \
            instr_openmp_call_end(noted);                                             \
    } while (0)

/* at_once.c */

void task_run_at_once(struct task *parent, body_function *body, void *data, unsigned flags);

/* The same, with `settings` in place of its parent's unless they are NULL. */
struct task_settings;
void task_run_with(struct task *parent, body_function *body, void *data, unsigned flags,
                   const struct task_settings *settings);

/* The construct at `code` has found nothing to wait for. */
void note_empty_wait(bool is_group, const void *code);

/* For the running task. False if it stays unreal, because a team that the stand-in did not start has begun inside it.
 */
bool task_make_real(struct task *task);

/* Whether the running task is unreal, and can still be made real. */
bool task_is_lazy(const struct task *task);

/* postponed.c */

void task_postpone(struct task *parent, body_function *body, void *data, copy_function *copy, long size, long alignment,
                   unsigned flags);

/* For the running task: runs what it has postponed, with what those tasks leave behind. */
void task_run_postponed(struct task *task);

static inline void task_catch_up(struct task *task)
{
    if (unlikely(task->postponed))
        task_run_postponed(task);
}

/* Before the running task changes a setting, of which its postponed children must not hear. */
void task_will_change_setting(void);
void task_settings_apply(const struct task_settings *settings);

/* Leaves what `task` has postponed to its parent. */
void task_hand_over(struct task *task);

/* taskgroups.c */

/* Kept only while there can be cancellation. */
struct taskgroup {
    struct taskgroup *outer;
    atomic_bool is_cancelled;
    atomic_bool has_objects; /* tasks with constructed copies, which only their bodies destroy */
};

/* For the construct at `code`. */
void taskgroup_end(const void *code);

/* taskloops.c */

/* Whether `copy` may run constructors on `data`. */
bool constructs_objects(copy_function *copy, const void *data);
