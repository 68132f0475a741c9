/* Meetings: MPI's collectives, and a team's forks, barriers and joins. The members of a communicator go through its
 * meetings in the same order, so a count names each. */
#include "replay.h"

/* Some of the members that have arrived. */
struct arrivals {
    struct stamp *latest; /* of those that give */
    int64_t earliest;
    double ready[SCENARIO_COUNT];
    uint32_t count, absent; /* absent ones have ended without arriving */
};

struct meeting {
    struct actor *blocked;
    struct key key;
    struct arrivals sides[2]; /* an inter-communicator has two */
    uint32_t gone;
    uint8_t shape;
    bool is_abandoned, is_mismatched;
    int64_t first_exit, horizon; /* the latter if all ranks have met */
    def_id fork, outer_fork;
    struct instance waiting, completing; /* the worst member's, with the sum of all */
    int64_t worst_wait, worst_completion;

    /* A scan's members in order, each summing up those before it once all of them are there. */
    struct arrivals *prefixes;
    uint32_t prefix_count;
};

struct venue {
    uint64_t *next[2]; /* each member's count, of blocking meetings and of others */
    struct stamp *last_task;
};

static const struct trace_communicator *group_of(const struct replay *replay, def_id communicator)
{
    return &replay->program->trace.communicators.items[communicator];
}

void meetings_begin(struct replay *replay)
{
    replay->venues = NEW(struct venue, replay->program->trace.communicators.count);
}

struct stamp **last_task_of(struct replay *replay, def_id team)
{
    return &replay->venues[team].last_task;
}

static void count_absent(struct replay *replay, struct meeting *meeting)
{
    def_id communicator = (def_id)(meeting->key.high >> 32);
    const struct trace_communicator *group = group_of(replay, communicator);
    const uint64_t *next = replay->venues[communicator].next[meeting->key.high & 1];
    meeting->sides[0].absent = meeting->sides[1].absent = 0;
    for (uint32_t member = 0; member < group->size; member++) {
        const struct actor *actor = group->members[member] == NO_ID ? NULL : &replay->actors[group->members[member]];
        bool has_gone = !actor || (group->is_mpi ? has_ended(replay, actor->process) : actor->phase == ENDED);
        meeting->sides[member >= group->first_size].absent += has_gone && next[member] <= meeting->key.low;
    }
}

static struct meeting *find_meeting(struct replay *replay, const struct operation *operation)
{
    const struct trace_communicator *group = group_of(replay, operation->communicator);
    bool has_request = operation->flags & HAS_REQUEST;
    uint64_t **next = &replay->venues[operation->communicator].next[has_request];
    if (!*next)
        *next = NEW(uint64_t, group->size);
    struct key key = {pair(operation->communicator, has_request),
                      group->is_mpi ? (*next)[operation->member] : operation->key};
    (*next)[operation->member] = key.low + 1;
    struct slot *slot = table_find(&replay->meetings, key);
    if (slot->pointer)
        return slot->pointer;
    struct meeting *meeting = pool_take(&replay->meeting_pool, sizeof *meeting);
    *meeting = (struct meeting){.key = key, .shape = operation->shape, .first_exit = INT64_MAX};
    meeting->fork = meeting->outer_fork = NO_ID;
    table_fill(&replay->meetings, slot, key, (uintptr_t)meeting);
    if (operation->shape == SHAPE_PREFIX)
        meeting->prefixes = NEW(struct arrivals, group->size);
    if (replay->ended)
        count_absent(replay, meeting);
    replay->analysis->counts.collectives += group->is_mpi && operation->communicator != replay->program->world;
    return meeting;
}

static void add_giver(struct replay *replay, struct arrivals *arrivals, struct stamp *stamp, const double *ready)
{
    if (!arrivals->latest || stamp->time < arrivals->earliest)
        arrivals->earliest = stamp->time;
    if (!arrivals->latest || stamp->time > arrivals->latest->time)
        replace(replay, &arrivals->latest, share_stamp(stamp));
    for (enum scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++)
        arrivals->ready[scenario] = larger(ready[scenario], arrivals->ready[scenario]);
}

static void extend_prefixes(struct replay *replay, struct meeting *meeting, uint32_t size)
{
    for (struct arrivals *next;
         meeting->prefix_count < size && (next = &meeting->prefixes[meeting->prefix_count])->count;
         meeting->prefix_count++)
        if (meeting->prefix_count && next[-1].latest)
            add_giver(replay, next, next[-1].latest, next[-1].ready);
}

static bool is_complete(const struct meeting *meeting, const struct trace_communicator *group, int side)
{
    const struct arrivals *arrivals = &meeting->sides[side];
    return arrivals->count + arrivals->absent >= (side ? group->size - group->first_size : group->first_size) ||
           (meeting->shape == SHAPE_FROM_ROOT && arrivals->latest);
}

static struct meeting *join(struct replay *replay, struct actor *actor, const struct operation *operation,
                            struct stamp *stamp)
{
    const struct trace_communicator *group = group_of(replay, operation->communicator);
    struct meeting *meeting = find_meeting(replay, operation);
    int side = operation->member >= group->first_size;
    meeting->is_mismatched |= meeting->shape != operation->shape;
    meeting->sides[side].count++;
    if (operation->flags & DEPARTS && actor->exit < meeting->first_exit)
        meeting->first_exit = actor->exit;
    if (operation->flags & GIVES) {
        add_giver(replay, meeting->prefixes ? &meeting->prefixes[operation->member] : &meeting->sides[side], stamp,
                  stamp->imagined);
        meeting->fork = tally_at(replay, actor->tally)->callpath;
        meeting->outer_fork = actor->team_depth ? actor->outer_fork : meeting->fork;
    }
    if (meeting->prefixes) {
        meeting->prefixes[operation->member].count = 1;
        extend_prefixes(replay, meeting, group->size);
    }
    if (meeting->blocked && (meeting->prefixes || meeting->is_mismatched || is_complete(meeting, group, side)))
        wake(replay, &meeting->blocked);
    release(replay, stamp);
    return meeting;
}

static void close_meeting(struct replay *replay, struct meeting *meeting)
{
    const struct trace_communicator *group = group_of(replay, (def_id)(meeting->key.high >> 32));
    struct analysis *analysis = replay->analysis;
    analysis->counts.incomplete_collectives += meeting->sides[0].count + meeting->sides[1].count < group->size;
    analysis->counts.mismatched_collectives += meeting->is_mismatched;
    if (meeting->waiting.duration)
        count_instance(&analysis->statistics, &meeting->waiting);
    if (meeting->completing.duration)
        count_instance(&analysis->statistics, &meeting->completing);
    release(replay, meeting->sides[0].latest);
    release(replay, meeting->sides[1].latest);
    for (uint32_t member = 0; meeting->prefixes && member < group->size; member++)
        release(replay, meeting->prefixes[member].latest);
    free(meeting->prefixes);
    pool_give(&replay->meeting_pool, meeting);
}

static void leave(struct replay *replay, struct meeting *meeting)
{
    uint32_t size = group_of(replay, (def_id)(meeting->key.high >> 32))->size;
    if (++meeting->gone + meeting->sides[0].absent + meeting->sides[1].absent < size ||
        meeting->gone < meeting->sides[0].count + meeting->sides[1].count)
        return;
    for (def_id location = 0; meeting->horizon && location < replay->program->location_count; location++)
        if (replay->actors[location].history->horizon == meeting->horizon)
            replay->actors[location].history->settled = meeting->horizon;
    table_take(&replay->meetings, meeting->key);
    close_meeting(replay, meeting);
}

static void meeting_arrives(struct replay *replay, struct actor *actor, struct operation *operation)
{
    struct key key = request_key(actor, REQUEST_MEETING, operation->key);
    if (operation->flags & UNRESOLVED) {
        add_unresolved(replay, actor, operation);
        return;
    }
    if (!(operation->flags & ARRIVES)) {
        operation->link = (void *)table_take(&replay->requests, key);
        return;
    }
    struct stamp *start = NULL;
    if (operation->flags & HAS_REQUEST && operation->flags & DEPARTS)
        start = (void *)table_take(&replay->requests, request_key(actor, REQUEST_UNRESOLVED, operation->key));
    struct meeting *meeting = join(replay, actor, operation, start ? start : stamp_of(replay, actor));
    if (operation->flags & DEPARTS)
        operation->link = meeting;
    else
        table_put(&replay->requests, key, (uintptr_t)meeting);
}

static int needed_side(const struct trace_communicator *group, const struct operation *operation)
{
    return group->size != group->first_size && operation->member < group->first_size;
}

static bool meeting_is_ready(struct replay *replay, struct actor *actor, struct operation *operation, bool is_due,
                             struct actor ***list)
{
    struct meeting *meeting = operation->link;
    if (!meeting || !(operation->flags & NEEDS) || meeting->is_mismatched)
        return true;
    if (actor->gives_up && !meeting->is_abandoned) {
        meeting->is_abandoned = true;
        count_absent(replay, meeting);
    }
    const struct trace_communicator *group = group_of(replay, operation->communicator);
    *list = &meeting->blocked;
    return (is_due && meeting->is_abandoned) || is_complete(meeting, group, needed_side(group, operation)) ||
           meeting->prefix_count > operation->member;
}

static void add_up(struct instance *sum, int64_t *worst, const struct instance *instance)
{
    int64_t total = sum->duration + instance->duration;
    if (instance->duration > *worst) {
        *worst = instance->duration;
        *sum = *instance;
    }
    sum->duration = total;
}

static void book_completion(struct replay *replay, const struct actor *actor, const struct operation *operation,
                            int64_t last_enter)
{
    struct meeting *meeting = operation->link;
    int64_t start = meeting->first_exit > last_enter ? meeting->first_exit : last_enter;
    start = start > actor->enter ? start : actor->enter;
    if (operation->flags & HAS_REQUEST || start >= actor->exit)
        return;
    struct instance completion = {actor->exit - start,
                                  actor->enter,
                                  actor->exit,
                                  actor->tally,
                                  NO_ID,
                                  operation->pattern == PATTERN_NXN ? PATTERN_NXN_COMPLETION
                                                                    : PATTERN_BARRIER_COMPLETION};
    book(replay, &completion);
    add_up(&meeting->completing, &meeting->worst_completion, &completion);
}

static void start_working(struct replay *replay, struct actor *actor, const struct meeting *meeting,
                          struct outcome *outcome)
{
    actor->team_root = meeting->fork;
    actor->outer_fork = meeting->outer_fork;
    actor->tally = tally_of(replay, actor, actor->step->node);
    revive(replay, actor, outcome, meeting->sides[0].latest);
    if (!actor->team_depth)
        actor->history->horizon = actor->history->settled = meeting->sides[0].latest->time;
}

static void meeting_departs(struct replay *replay, struct actor *actor, struct operation *operation,
                            struct outcome *outcome)
{
    const struct meeting *meeting = operation->link;
    if (!meeting || meeting->is_mismatched)
        return;
    const struct trace_communicator *group = group_of(replay, operation->communicator);
    if (!group->is_mpi && operation->shape == SHAPE_FROM_ROOT)
        meet_group(actor, operation->communicator, meeting->sides[0].earliest);
    const struct arrivals *arrivals =
        meeting->prefixes ? &meeting->prefixes[operation->member] : &meeting->sides[needed_side(group, operation)];
    struct stamp *latest = arrivals->latest;
    if (!latest || !(operation->flags & NEEDS))
        return;
    if (operation->flags & REVIVES) {
        start_working(replay, actor, meeting, outcome);
        return;
    }
    if (operation->flags & STRICT)
        correct_clock(replay, actor, latest->time);
    const struct scenarios *scenarios = replay->scenarios;
    depend(actor, outcome, latest->time, arrivals->ready,
           operation->rounds * scenarios->latency + (double)operation->bytes * scenarios->ticks_per_byte);
    wait_for(actor, outcome, latest, operation->pattern);
    if (outcome->cause == latest && operation->shape == SHAPE_TO_ROOT)
        outcome->counted_until = arrivals->earliest;
    if (operation->pattern == PATTERN_BARRIER || operation->pattern == PATTERN_NXN)
        book_completion(replay, actor, operation, latest->time);
}

/* Only now, as the wait itself is blamed on the time since the meeting before. */
static void note_encounter(struct replay *replay, struct actor *actor, const struct operation *operation)
{
    struct meeting *meeting = operation->link;
    const struct trace_communicator *group = group_of(replay, operation->communicator);
    const struct stamp *latest = meeting->sides[needed_side(group, operation)].latest;
    if (!latest || latest->time < actor->enter || latest->time > actor->resume || operation->shape == SHAPE_TO_ROOT)
        return;
    if (operation->shape == SHAPE_ALL && group->is_mpi && group->first_size == replay->program->process_count)
        actor->history->horizon = meeting->horizon = latest->time;
    else
        meet_group(actor, operation->communicator, latest->time);
}

/* A blocking meeting counts as one instance, with the sum over its members. */
static void meeting_ends(struct replay *replay, struct actor *actor, struct operation *operation, struct instance *wait)
{
    struct meeting *meeting = operation->link;
    if (!meeting)
        return;
    if (wait->duration && wait->pattern == operation->pattern && !(operation->flags & HAS_REQUEST)) {
        add_up(&meeting->waiting, &meeting->worst_wait, wait);
        wait->duration = 0;
    }
    note_encounter(replay, actor, operation);
    leave(replay, meeting);
}

const struct operation_rules meeting_rules = {meeting_arrives, meeting_is_ready, meeting_departs, meeting_ends};

void meetings_finish(struct replay *replay)
{
    for (size_t i = 0; i < replay->meetings.size; i++)
        if (replay->meetings.slots[i].pointer)
            close_meeting(replay, replay->meetings.slots[i].pointer);
    for (size_t i = 0; i < replay->program->trace.communicators.count; i++) {
        free(replay->venues[i].next[0]);
        free(replay->venues[i].next[1]);
    }
    free(replay->venues);
}
