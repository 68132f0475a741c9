/* Parallel regions: the fork, each member's implicit task, and the join. */
#include "teams.h"

#include "callbacks.h"

#include <string.h>

static bool make_room(struct team *team, unsigned size)
{
    if (likely(size <= team->capacity))
        return true;
    unsigned capacity = size > 2 * team->capacity ? size : 2 * team->capacity;
    _Atomic instr_thread *members = allocate_apart(capacity * (sizeof *members + sizeof *team->numbers));
    if (!members)
        return false;
    for (unsigned i = 0; i < team->capacity; i++)
        members[i] = team->members[i];
    team->members = members;
    team->numbers = (uint32_t *)(members + capacity);
    team->capacity = capacity;
    return true;
}

void on_parallel_begin(ompt_data_t *task_data, const ompt_frame_t *frame, ompt_data_t *parallel_data,
                       unsigned requested, int flags, const void *code)
{
    (void)task_data, (void)frame;
    struct task *task = current_task();
    instr_path path = instr_path_here();
    struct team *team = task && path ? pool_take(&this_thread->teams, sizeof *team) : NULL;
    if (team && !make_room(team, requested)) {
        pool_give(&this_thread->teams, &team->pooled);
        team = NULL;
    }
    parallel_data->ptr = team;
    if (!team)
        return;
    code = task_place(task, code);
    bool league = flags & ompt_parallel_league;
    struct fork fork = {
        .path = path,
        .region = construct_at(league ? CONSTRUCT_TEAMS : CONSTRUCT_PARALLEL, code),
        .code = code,
        .combined = task->call.construct,
        .nested = task->in_active_team || league,
        .traced = instr_tracing() && instr_recording(),
    };
    if (memcmp(&team->fork, &fork, sizeof fork) != 0)
        team->fork = fork;
    if (fork.traced)
        team_trace_fork(this_thread, team, requested);
    if (league || (!fork.traced && !fork.nested))
        this_thread->last_team.communicator = 0;
    task->forked = team;
}

void on_parallel_end(ompt_data_t *parallel_data, ompt_data_t *task_data, int flags, const void *code)
{
    (void)parallel_data, (void)task_data, (void)flags, (void)code;
    struct task *task = current_task();
    if (!task || !task->forked)
        return;
    if (task->forked->fork.traced)
        INSTR_TRACE(THREAD_JOIN, instr_now(), PARADIGM_OPENMP);
    pool_give(&this_thread->teams, &task->forked->pooled);
    task->forked = NULL;
}

/* New threads get their locations in turn, so that their numbers are those of omp_get_thread_num. */
__attribute__((cold, noinline)) static void take_location(struct thread *thread, const struct team *team,
                                                          unsigned index)
{
    for (time_t deadline = 0; team->seated < index && wait_a_little(&deadline);)
        continue;
    thread->location = instr_thread_self(index > 0 ? PARADIGM_OPENMP : PARADIGM_PTHREAD);
    thread->is_seated = true;
}

static void join_team(struct thread *thread, struct team *team, unsigned size, unsigned index)
{
    if (unlikely(!thread->is_seated))
        take_location(thread, team, index);
    for (unsigned seated = team->seated; unlikely(seated <= index);)
        if (atomic_compare_exchange_weak(&team->seated, &seated, index + 1))
            break;
    if (team->members[index] != thread->location)
        team->members[index] = thread->location;
    if (index == 0 && team->size != size)
        team->size = size;
}

static void begin_implicit_task(struct thread *thread, struct team *team, ompt_data_t *task_data, unsigned size,
                                unsigned index)
{
    bool fits = team && !thread->unrecorded && size <= team->capacity && index < size;
    if (fits)
        join_team(thread, team, size, index);
    struct task *task = fits ? task_new(thread) : NULL;
    if (!task) {
        thread->unrecorded++;
        return;
    }
    task->outer = thread->task;
    task->team = team;
    task->index = index;
    task->slot = task_data;
    task->combined = team->fork.combined;
    task->code = team->fork.code;
    task->in_active_team = team->fork.nested || size > 1;
    task->branched = index > 0 && instr_branch_begin(team->fork.path);
    thread->task = task;

    if (team->fork.traced)
        task->communicator = team_communicator(thread, team, size, index);
    task->name = (struct task_name){task->communicator, index, 0};
    uint64_t time = instr_now();
    if (task->communicator)
        INSTR_TRACE(TEAM_BEGIN, time, task->communicator);
    if (instr_enter(team->fork.region, time))
        task->region = team->fork.region;
}

/* A worker hears of this only when it is woken for its next team, so the primary thread tells the time to all. */
__attribute__((noinline)) void team_pass_closing_barrier(struct task *task)
{
    if (task->index > 0) {
        instr_busy_until_soon();
        return;
    }
    task->ended = instr_now();
    for (unsigned i = 1; i < task->team->size; i++)
        instr_thread_idle_since(task->team->members[i], task->ended);
}

/* By now a worker's team may be in use for another region. */
static void leave_team(struct thread *thread, uint64_t time)
{
    struct task *task = thread->task;
    if (task->branched) {
        instr_branch_end(time);
    } else {
        if (task->barrier)
            instr_leave(task->barrier, time);
        if (task->region)
            instr_leave(task->region, time);
    }
    if (task->communicator)
        INSTR_TRACE(TEAM_END, time, task->communicator);
    thread->task = task->outer;
    task_free(thread, task);
}

void team_finish_leaving(struct thread *thread)
{
    if (thread->is_leaving)
        leave_team(thread, instr_busy_until());
    thread->is_leaving = false;
}

/* A worker puts this off until its next event, by when the primary thread's time has reached its cache. */
static void end_implicit_task(struct thread *thread)
{
    struct task *task = thread->task;
    if (thread->unrecorded) {
        thread->unrecorded--;
    } else if (task->team && task->index > 0) {
        thread->is_leaving = true;
    } else if (task->team) {
        if (!task->ended)
            team_pass_closing_barrier(task);
        leave_team(thread, task->ended);
    }
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel_data, ompt_data_t *task_data, unsigned size,
                      unsigned index, int flags)
{
    struct thread *thread = current_thread();
    if (!thread)
        return;
    team_finish_leaving(thread);
    if (endpoint == ompt_scope_end)
        end_implicit_task(thread);
    else if ((flags & ompt_task_initial) && !(parallel_data && parallel_data->ptr))
        thread->initial.slot = task_data;
    else
        begin_implicit_task(thread, parallel_data->ptr, task_data, size, index);
}
