/* Teams, tasks, locks and threads as operations. A barrier or a taskwait is a scheduling point: the tasks that run in
 * it cut it into idle stretches, each a step of its own, and a thread reaches a barrier with the last of them. */
#include "digest_state.h"

static struct team *shared_team(struct digest *digest)
{
    struct team *team = digest->teams.count ? &digest->teams.items[digest->teams.count - 1] : NULL;
    return team && team->member != NO_ID ? team : NULL;
}

static void add_meeting(struct digest *digest, struct team *team, enum shape shape, unsigned flags,
                        enum pattern pattern)
{
    struct operation *meeting = add_operation(digest, OPERATION_MEET, ARRIVES | DEPARTS | flags, pattern);
    meeting->communicator = team->communicator;
    meeting->member = team->member;
    meeting->shape = shape;
    meeting->key = team->meetings++;
}

static void add_signal(struct digest *digest, unsigned flags, enum pattern pattern, struct key signal)
{
    struct operation *operation = add_operation(digest, OPERATION_SIGNAL, flags, pattern);
    operation->communicator = (def_id)signal.high;
    operation->key = signal.low;
}

static void begin_team(struct digest *digest, const struct trace_event *event)
{
    struct team team = {event->communicator, member_index(digest, event->communicator), .outer_node = digest->node};
    team.outer_task = digest->task;
    team.has_forked = digest->is_forking;
    /* Each fork starts the count anew, so that a barrier that one thread lacks spoils only one parallel region. */
    struct key key = {0, event->communicator};
    struct slot *forks = table_find(&digest->forks, key);
    table_fill(&digest->forks, forks, key, forks->number + 1);
    team.meetings = (uint64_t)forks->number << 32;

    bool leads = team.has_forked || !team.member || team.member == NO_ID;
    if (!team.has_forked)
        work_until(digest, event->time);
    if (!leads)
        digest->node = NODE_TEAM_ROOT;
    if (team.member != NO_ID)
        add_meeting(digest, &team, SHAPE_FROM_ROOT, leads ? GIVES : NEEDS | REVIVES, PATTERN_UNNAMED);
    add_operation(digest, OPERATION_TEAM, ARRIVES, PATTERN_NONE);
    end_step(digest, digest->now, 0);
    PUSH(&digest->teams, team);
    digest->is_forking = false;
    digest->task = (struct key){event->communicator + 1, 0};
}

/* A closing barrier has already brought the team together. */
static void end_team(struct digest *digest, int64_t time)
{
    struct team *team = &digest->teams.items[digest->teams.count - 1];
    if (team->member != NO_ID && !team->has_just_met)
        add_meeting(digest, team, SHAPE_TO_ROOT, team->has_forked || !team->member ? NEEDS : GIVES, PATTERN_UNNAMED);
    add_operation(digest, OPERATION_TEAM, DEPARTS, PATTERN_NONE);
    end_step(digest, time, 0);
    digest->node = team->outer_node;
    digest->task = team->outer_task;
    digest->hidden = 0;
    digest->teams.count--;
}

static void end_idle_stretch(struct digest *digest, int64_t time, const struct team *team, bool is_idle)
{
    add_operation(digest, OPERATION_ANY_TASK, DEPARTS, current_kind(digest).pattern)->communicator = team->communicator;
    end_step(digest, time, is_idle ? STEP_IS_IDLE : 0);
}

void pause_scheduling_point(struct digest *digest, int64_t time)
{
    const struct team *team = shared_team(digest);
    if (team)
        end_idle_stretch(digest, time, team, current_kind(digest).traits & TRAIT_BARRIER);
}

void leave_scheduling_point(struct digest *digest, int64_t time)
{
    struct team *team = shared_team(digest);
    struct region_kind kind = current_kind(digest);
    if (!team) {
        work_until(digest, time);
    } else if (kind.traits & TRAIT_BARRIER) {
        add_meeting(digest, team, SHAPE_ALL, GIVES | NEEDS, kind.pattern);
        team->has_just_met = kind.pattern == PATTERN_IMPLICIT_BARRIER;
        end_step(digest, time, 0);
    } else {
        end_idle_stretch(digest, time, team, false);
    }
}

static struct key task_key(const struct trace_event *event)
{
    return (struct key){event->communicator + 1, event->generation ? pair(event->creator, event->generation) : 0};
}

static void switch_task(struct digest *digest, const struct trace_event *event)
{
    struct key task = task_key(event);
    if (task.high == digest->task.high && task.low == digest->task.low)
        return;
    uintptr_t resumed = table_take(&digest->suspended, task);
    struct region_kind kind = current_kind(digest);
    bool is_idle = kind.traits & TRAIT_RUNS_TASKS;
    if (!is_idle || !shared_team(digest))
        work_until(digest, event->time);
    if (shared_team(digest)) {
        if (!resumed)
            add_signal(digest, DEPARTS, is_idle ? kind.pattern : PATTERN_NONE, task);
        if (is_idle)
            pause_scheduling_point(digest, event->time);
        else if (!resumed)
            end_step(digest, event->time, 0);
    }
    if (digest->task.high && digest->node != NODE_TASK_ROOT)
        table_put(&digest->suspended, digest->task, (uintptr_t)digest->node + 1);
    if (!digest->task.high && !digest->teams.count && digest->node != NODE_TASK_ROOT) /* the initial task */
        table_put(&digest->suspended, (struct key){task.high, 0}, (uintptr_t)digest->node + 1);
    digest->task = task;
    digest->hidden = 0;
    if (resumed || event->generation)
        digest->node = resumed ? (uint32_t)resumed - 1 : NODE_TASK_ROOT;
}

/* Of a lock that its holder takes again, only the outermost pair counts. */
static void use_lock(struct digest *digest, const struct trace_event *event)
{
    bool acquires = event->type == TRACE_LOCK_ACQUIRE;
    struct key key = {0, event->lock};
    uintptr_t held = table_take(&digest->held, key);
    if (acquires || held > 1)
        table_put(&digest->held, key, acquires ? held + 1 : held - 1);
    if (acquires ? held > 0 : held > 1)
        return;
    struct region_kind kind = current_kind(digest);
    bool waits = acquires && kind.traits & TRAIT_LOCKS;
    if (!waits)
        work_until(digest, event->time);
    struct operation *operation =
        add_operation(digest, OPERATION_LOCK, acquires ? DEPARTS : ARRIVES, waits ? kind.pattern : PATTERN_NONE);
    operation->key = event->lock;
    operation->order = event->order;
    end_step(digest, event->time, acquires ? 0 : STEP_IN_ORDER);
}

static void signal_at(struct digest *digest, int64_t time, unsigned flags, struct key signal)
{
    work_until(digest, time);
    add_signal(digest, flags, PATTERN_UNNAMED, signal);
    end_step(digest, time, STEP_IN_ORDER);
}

static void complete_task(struct digest *digest, const struct trace_event *event)
{
    work_until(digest, event->time);
    digest->task = (struct key){0};
    if (shared_team(digest)) {
        add_operation(digest, OPERATION_ANY_TASK, ARRIVES, PATTERN_NONE)->communicator = event->communicator;
        end_step(digest, event->time, STEP_IN_ORDER);
    }
}

static void wait_for_thread(struct digest *digest, const struct trace_event *event)
{
    if (current_kind(digest).pattern != PATTERN_THREAD_JOIN)
        work_until(digest, event->time);
    add_signal(digest, DEPARTS, PATTERN_THREAD_JOIN, (struct key){SIGNAL_THREAD_ENDS, event->sequence});
    end_step(digest, event->time, 0);
}

void digest_thread_event(struct digest *digest, const struct trace_event *event)
{
    bool has_forked = digest->teams.count && digest->teams.items[digest->teams.count - 1].has_forked;
    switch (event->type) {
    case TRACE_FORK:
        work_until(digest, event->time);
        digest->is_forking = true;
        break;
    case TRACE_TEAM_BEGIN:
        begin_team(digest, event);
        break;
    case TRACE_TEAM_END:
        work_until(digest, event->time);
        if (digest->teams.count && !has_forked)
            end_team(digest, event->time);
        break;
    case TRACE_JOIN:
        if (has_forked && !digest->is_forking)
            end_team(digest, event->time);
        digest->is_forking = false;
        break;
    case TRACE_LOCK_ACQUIRE:
    case TRACE_LOCK_RELEASE:
        if (digest->has_siblings)
            use_lock(digest, event);
        break;
    case TRACE_TASK_CREATE:
        if (shared_team(digest))
            signal_at(digest, event->time, ARRIVES, task_key(event));
        break;
    case TRACE_TASK_SWITCH:
        switch_task(digest, event);
        break;
    case TRACE_TASK_COMPLETE:
        complete_task(digest, event);
        break;
    case TRACE_THREAD_CREATE:
    case TRACE_THREAD_BEGIN:
        signal_at(digest, event->time, event->type == TRACE_THREAD_BEGIN ? DEPARTS | REVIVES : ARRIVES,
                  (struct key){SIGNAL_THREAD_BEGINS, event->sequence});
        break;
    case TRACE_THREAD_END:
        signal_at(digest, event->time, ARRIVES, (struct key){SIGNAL_THREAD_ENDS, event->sequence});
        break;
    default:
        wait_for_thread(digest, event);
    }
}
