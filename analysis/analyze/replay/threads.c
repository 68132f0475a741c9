/* What the threads of one process do to each other, but for their meetings. They share a clock, so none is corrected.
 */
#include "replay.h"

struct lock {
    uint32_t order; /* of the last release */
    struct stamp *released;
    struct actor *blocked;
};

/* A thread that had nothing to do goes on from its cause, whose clock may have been put forward meanwhile. */
void revive(struct replay *replay, struct actor *actor, struct outcome *outcome, struct stamp *cause)
{
    int64_t behind = replay->processes[actor->process].shift - actor->shift;
    actor->shift += behind;
    actor->enter += behind;
    actor->resume = actor->exit += behind;
    if (cause->time > actor->exit)
        return;
    outcome->cause = cause;
    outcome->revives = true;
    outcome->needed = cause->time;
    depend(actor, outcome, cause->time, cause->imagined, 0);
}

static void follow(struct actor *actor, struct outcome *outcome, struct stamp *cause, enum pattern pattern)
{
    outcome->starts_anew = true;
    wait_for(actor, outcome, cause, pattern);
    depend(actor, outcome, cause->time, cause->imagined, 0);
}

void leave_team(struct replay *replay, struct actor *actor)
{
    if (--actor->team_depth)
        return;
    bool is_own = actor->outer_fork == NO_ID || actor->outer_fork == tally_at(replay, actor->tally)->callpath;
    uint32_t tally = is_own ? actor->tally : find_tally(replay, actor->location, actor->outer_fork);
    tally_at(replay, tally)->team_time += actor->exit - actor->shift - actor->team_start;
}

static void team_ends(struct replay *replay, struct actor *actor, struct operation *team, struct instance *wait)
{
    (void)wait;
    if (team->flags & DEPARTS) {
        leave_team(replay, actor);
    } else if (!actor->team_depth++) {
        actor->team_start = actor->step->exit;
        if (actor->step->node != NODE_TEAM_ROOT)
            actor->outer_fork = tally_at(replay, actor->tally)->callpath;
    }
}

static void lock_arrives(struct replay *replay, struct actor *actor, struct operation *operation)
{
    struct key key = {actor->process, operation->key};
    struct slot *slot = table_find(&replay->locks, key);
    if (!slot->pointer)
        table_fill(&replay->locks, slot, key, (uintptr_t)NEW(struct lock, 1));
    struct lock *lock = operation->link = slot->pointer;
    if (!(operation->flags & ARRIVES))
        return;
    lock->order = operation->order;
    replace(replay, &lock->released, stamp_of(replay, actor));
    wake(replay, &lock->blocked);
}

/* A release may be recorded a moment after the next thread has the lock. */
static bool lock_is_ready(struct replay *replay, struct actor *actor, struct operation *operation, bool is_due,
                          struct actor ***list)
{
    (void)replay;
    struct lock *lock = operation->link;
    *list = &lock->blocked;
    return is_due && (operation->order <= lock->order + 1 || actor->gives_up);
}

static void lock_departs(struct replay *replay, struct actor *actor, struct operation *operation,
                         struct outcome *outcome)
{
    (void)replay;
    const struct lock *lock = operation->link;
    if (!lock->released || operation->order != lock->order + 1)
        return;
    follow(actor, outcome, lock->released, operation->pattern);
    /* The path goes on from the holder even so. */
    if (outcome->cause && outcome->cause->time > actor->resume) {
        actor->resume = outcome->cause->time;
        follow(actor, outcome, lock->released, operation->pattern);
    }
}

static struct key signal_key(const struct actor *actor, const struct operation *signal)
{
    return (struct key){pair(actor->process, signal->communicator), signal->key};
}

static void signal_arrives(struct replay *replay, struct actor *actor, struct operation *signal)
{
    if (signal->flags & ARRIVES)
        release(replay,
                (void *)table_put(&replay->signals, signal_key(actor, signal), (uintptr_t)stamp_of(replay, actor)));
}

static void signal_departs(struct replay *replay, struct actor *actor, struct operation *signal,
                           struct outcome *outcome)
{
    struct stamp *cause = signal->link = (void *)table_take(&replay->signals, signal_key(actor, signal));
    if (cause && signal->flags & REVIVES)
        revive(replay, actor, outcome, cause);
    else if (cause)
        follow(actor, outcome, cause, signal->pattern);
}

static void signal_ends(struct replay *replay, struct actor *actor, struct operation *signal, struct instance *wait)
{
    (void)actor, (void)wait;
    release(replay, signal->link);
}

static void any_task_arrives(struct replay *replay, struct actor *actor, struct operation *operation)
{
    if (operation->flags & ARRIVES)
        replace(replay, last_task_of(replay, operation->communicator), stamp_of(replay, actor));
}

/* A trace does not say which task a thread waits for. The last to end before it goes on is the best guess. */
static void any_task_departs(struct replay *replay, struct actor *actor, struct operation *operation,
                             struct outcome *outcome)
{
    struct stamp *last = *last_task_of(replay, operation->communicator);
    if (last && last->time > actor->enter && last->time <= actor->exit)
        follow(actor, outcome, last, operation->pattern);
}

const struct operation_rules team_rules = {.end = team_ends},
                             lock_rules = {lock_arrives, lock_is_ready, lock_departs, NULL},
                             signal_rules = {signal_arrives, NULL, signal_departs, signal_ends},
                             any_task_rules = {any_task_arrives, NULL, any_task_departs, NULL};

void threads_finish(struct replay *replay)
{
    for (size_t i = 0; i < replay->locks.size; i++)
        free(replay->locks.slots[i].pointer);
}
