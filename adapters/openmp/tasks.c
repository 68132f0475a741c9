/* Explicit tasks. The runtime runs each on top of the task that it interrupts. Clang's untied tasks come in pieces,
 * which queue up like tasks of their own. */
#include "callbacks.h"
#include "own_events.h"
#include "teams.h"

/* Numbers from OpenMP 5.1. */
enum { TASK_IS_TASKWAIT = 0x10, STATUS_TASKWAIT_COMPLETE = 8 };

/* In the runtime's slot, from a task's creation to its completion. */
struct creation {
    struct pooled pooled;
    const void *code;
    struct task_name name;
    enum construct construct;
    bool runs_in_pieces, has_started;
    uint64_t ticks; /* of its pieces so far */
};

#define TRACE_TASK(event, time, name)                                                         \
    do {                                                                                      \
        if ((name).communicator)                                                              \
            INSTR_TRACE(event, time, (name).communicator, (name).creator, (name).generation); \
    } while (0)

/* The runtime reports this as a moment. */
static void note_creation(struct thread *thread, struct creation *creation, uint64_t time)
{
    struct task *task = thread->task;
    if (task == &thread->initial && !task->communicator && instr_tracing())
        task->name.communicator = task->communicator = team_of_one(thread);
    instr_region region = construct_at(CONSTRUCT_CREATE_TASK, creation->code);
    if (!instr_enter(region, time))
        return;
    thread->generation += thread->generation == UINT32_MAX ? 2 : 1;
    creation->name = (struct task_name){task->communicator, task->index, thread->generation};
    TRACE_TASK(TASK_CREATE, time, creation->name);
    instr_leave(region, time);
}

static enum construct task_construct(bool is_untied)
{
    return is_untied ? CONSTRUCT_UNTIED_TASK : CONSTRUCT_TASK;
}

void on_task_create(ompt_data_t *parent_data, const ompt_frame_t *frame, ompt_data_t *task_data, int flags,
                    int has_dependences, const void *code)
{
    (void)parent_data, (void)frame, (void)has_dependences;
    struct task *task = current_task();
    if (!task)
        return;
    struct thread *thread = this_thread;
    if (is_ignored(thread))
        return;
    code = task_place(task, code);
    if (flags & TASK_IS_TASKWAIT) {
        scope_open(task, CONSTRUCT_TASKWAIT, code, instr_now());
        return;
    }
    struct creation *creation = flags & ompt_task_explicit ? pool_take(&thread->creations, sizeof *creation) : NULL;
    if (!creation)
        return;
    bool is_untied = flags & ompt_task_untied;
    *creation =
        (struct creation){creation->pooled, code, .construct = task_construct(is_untied), .runs_in_pieces = is_untied};
    task_data->ptr = creation;
    note_creation(thread, creation, instr_now());
}

static void start(struct thread *thread, const ompt_data_t *predecessor, const ompt_data_t *slot, uint64_t time)
{
    struct creation *creation = slot->ptr;
    struct task *host = thread->task, *task = creation ? task_new(thread) : NULL;
    if (!task)
        return;
    creation->has_started = true;
    task->outer = host;
    task->slot = slot;
    task->predecessor = predecessor;
    task->code = creation->code;
    task->runs_in_pieces = creation->runs_in_pieces;
    task->communicator = host->communicator;
    task->index = host->index;
    task->in_active_team = host->in_active_team;
    thread->task = task;
    if (instr_recording())
        task->name = creation->name;
    TRACE_TASK(TASK_SWITCH, time, task->name);
    instr_region region = construct_at(creation->construct, task->code);
    task->region = instr_task_start(region, time) ? region : NULL;
}

static uint64_t stop(struct thread *thread, uint64_t time, uint64_t earlier, bool completed)
{
    struct task *task = thread->task;
    uint64_t ticks = task->region ? instr_task_stop(time, earlier, completed) : 0;
    if (completed)
        TRACE_TASK(TASK_COMPLETE, time, task->name);
    thread->task = task->outer;
    if (task->name.communicator)
        TRACE_TASK(TASK_SWITCH, time, thread->task->name);
    task_free(thread, task);
    return ticks;
}

/* The end of a task's last piece goes unreported if another thread is still on its way out of an earlier piece. That
 * thread then reports the completion. */
void tasks_return_to(struct thread *thread, const ompt_data_t *task_data)
{
    const struct task *running = thread->task;
    while (running->runs_in_pieces && running->slot != task_data)
        running = running->outer;
    while (thread->task != running && (!task_data || running->slot == task_data))
        stop(thread, instr_now(), 0, false);
}

static void complete(struct thread *thread, ompt_data_t *slot, uint64_t time)
{
    struct creation *creation = slot->ptr;
    if (!creation)
        return;
    /* One that was cancelled before it started has no visit. */
    if (thread->task->slot != slot && creation->has_started)
        start(thread, NULL, slot, time);
    if (thread->task->slot == slot)
        stop(thread, time, creation->ticks, true);
    else
        TRACE_TASK(TASK_COMPLETE, time, creation->name);
    slot->ptr = NULL;
    pool_give(&thread->creations, &creation->pooled);
}

/* A piece ends by switching back to the task beneath. If the queue is full, the next piece runs at once inside it, and
 * the runtime then names the task as its own successor both when that starts and when it ends. */
static void switch_tasks(struct thread *thread, ompt_data_t *prior, ompt_data_t *next)
{
    struct task *task = thread->task;
    if (task->runs_in_pieces && task->slot == prior && task->predecessor == next) {
        struct creation *creation = prior->ptr;
        creation->ticks += stop(thread, instr_now(), 0, false);
        return;
    }
    tasks_return_to(thread, prior);
    start(thread, prior, next, instr_now());
}

void on_task_schedule(ompt_data_t *prior_data, ompt_task_status_t status, ompt_data_t *next_data)
{
    if (!current_task())
        return;
    struct thread *thread = this_thread;
    switch ((int)status) {
    case ompt_task_switch:
    case ompt_task_yield:
        switch_tasks(thread, prior_data, next_data);
        break;
    case ompt_task_complete:
    case ompt_task_cancel:
    case ompt_task_detach: /* its body is done; what waits for its event is no work of its own */
        complete(thread, prior_data, instr_now());
        break;
    case STATUS_TASKWAIT_COMPLETE:
        scope_close(thread->task, scope_find(thread->task, CONSTRUCT_TASKWAIT), instr_now());
        break;
    default:
        break;
    }
}

/* What the stand-in for libgomp runs at once is part of its creator's work, like a call. Once throttled, it is only
 * counted. */

static struct counted *slot_of(struct thread *thread, const void *code)
{
    return &thread->counted[(uint32_t)(uintptr_t)code % COUNTED_SLOTS];
}

static inline bool count_again(const void *code)
{
    struct thread *thread = this_thread;
    return likely(thread && slot_of(thread, code)->code == code) && instr_count_again(&slot_of(thread, code)->count);
}

/* A construct that is named after another `place` than its own is not remembered. */
static bool count(const void *code, const void *place, instr_region region, instr_region task)
{
    struct counted counted = {.code = code};
    if (!instr_count_visit(&counted.count, region, task))
        return false;
    if (place == code)
        *slot_of(this_thread, code) = counted;
    return true;
}

__attribute__((noinline)) static void run_task(void (*body)(void *), void *data, bool is_untied)
{
    const struct task *task = current_task();
    if (unlikely(!task)) {
        body(data);
        return;
    }
    struct creation creation = {.code = task_place(task, PLACE_OF_BODY(body)), .construct = task_construct(is_untied)};
    if (count(PLACE_OF_BODY(body), creation.code, construct_at(CONSTRUCT_CREATE_TASK, creation.code),
              construct_at(creation.construct, creation.code))) {
        body(data);
        return;
    }
    struct thread *thread = this_thread;
    ompt_data_t slot = {.ptr = &creation};
    uint64_t time = instr_now();
    note_creation(thread, &creation, time);
    start(thread, NULL, &slot, time);
    body(data);
    if (thread->task->slot == &slot)
        stop(thread, instr_now(), 0, true);
}

void instr_openmp_task(void (*body)(void *), void *data, bool is_untied)
{
    if (count_again(PLACE_OF_BODY(body)))
        body(data);
    else
        run_task(body, data, is_untied);
}

void instr_openmp_empty_wait(bool is_group, const void *code)
{
    const struct task *task = count_again(code) ? NULL : current_task();
    if (!task)
        return;
    const void *place = task_place(task, code);
    instr_region region = construct_at(is_group ? CONSTRUCT_TASKGROUP : CONSTRUCT_TASKWAIT, place);
    if (count(code, place, region, NULL))
        return;
    uint64_t time = instr_now();
    if (instr_enter(region, time))
        instr_leave(region, time);
}
