/* What a step does to its location: its tallies, its history, its critical path and its imagined clocks. */
#include "replay.h"

static inline void spend(struct replay *replay, struct actor *actor, uint32_t tally, int64_t start, int64_t end)
{
    remember(replay, actor->history, (struct episode){start, end, tally, 0});
    actor->path = path_extend(&replay->paths, actor->path, tally, end - start);
}

static void imagine_work(struct replay *replay, struct actor *actor, const struct effort *effort)
{
    double *clocks = actor->imagined, balanced = effort->balanced, both = 0;
    if (balanced) {
        balanced = balanced_time(replay->scenarios, actor->location, actor->team_depth, balanced);
        both = (balanced - effort->balanced) * (1 - effort->saved_of_balanced / effort->balanced);
    }
    clocks[SCENARIO_INSTANT_NETWORK] += effort->total - effort->polling;
    clocks[SCENARIO_NETWORK] += effort->total - effort->polling;
    clocks[SCENARIO_BALANCE] += effort->total - effort->balanced + balanced;
    clocks[SCENARIO_SPEED_UP] += effort->total - effort->saved;
    clocks[SCENARIO_TOGETHER] +=
        effort->total - effort->saved + both - (replay->scenarios->is_asked[SCENARIO_NETWORK] ? effort->polling : 0);
}

void do_work(struct replay *replay, struct actor *actor)
{
    const struct step *step = actor->step;
    int64_t previous_exit = actor->exit - actor->shift;
    actor->shift = replay->processes[actor->process].shift;
    struct effort effort = {.total = (double)(step->enter - previous_exit)};
    int64_t time = step->start + actor->shift;
    bool is_in_team = actor->team_depth, has_changes = replay->scenarios->has_changes;
    for (const struct work *work = actor->work, *end = work + step->work_count; work < end; work++) {
        uint32_t id = tally_of(replay, actor, work->node);
        struct tally *tally = tally_at(replay, id);
        tally->visits += work->visits;
        tally->time[is_in_team] += work->time;
        spend(replay, actor, id, time, time + work->time);
        time += work->time;
        if (tally->traits & TRAIT_POLLS)
            effort.polling += (double)work->time;
        if (has_changes && !(tally->traits & TRAIT_MPI))
            treat_work(replay->scenarios, &replay->program->trace.definitions, tally->callpath, (double)work->time,
                       &effort);
    }
    actor->work += step->work_count;
    imagine_work(replay, actor, &effort);
    actor->enter = step->enter + actor->shift;
    actor->resume = actor->exit = step->exit + actor->shift;
}

/* The step cannot have ended before `time`. Its process's clock is put forward from here on. */
void correct_clock(struct replay *replay, struct actor *actor, int64_t time)
{
    if (time <= actor->resume)
        return;
    struct counts *counts = &replay->analysis->counts;
    int64_t shift = actor->shift + time - actor->exit, *process_shift = &replay->processes[actor->process].shift;
    counts->clock_corrections++;
    if (counts->largest_correction < time - actor->exit)
        counts->largest_correction = time - actor->exit;
    if (*process_shift < shift && shift < INT64_MAX >> 4)
        *process_shift = shift;
    actor->resume = time;
}

void depend(const struct actor *actor, struct outcome *outcome, int64_t time, const double *imagined, double transfer)
{
    if (time > actor->resume)
        return;
    outcome->needed = time > outcome->needed ? time : outcome->needed;
    for (enum scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
        bool is_modelled = scenario == SCENARIO_NETWORK || scenario == SCENARIO_TOGETHER;
        outcome->ready[scenario] = larger(outcome->ready[scenario], imagined[scenario] + (is_modelled ? transfer : 0));
    }
}

/* Of a call's several waits only the longest counts. */
void wait_for(const struct actor *actor, struct outcome *outcome, struct stamp *cause, enum pattern pattern)
{
    if (cause->time <= actor->enter || pattern == PATTERN_NONE || cause->location == actor->location)
        return;
    bool is_sender = pattern == PATTERN_LATE_SENDER;
    if (is_sender && (!outcome->sender || cause->time > outcome->sender->time))
        outcome->sender = cause;
    if (outcome->cause && cause->time + is_sender <= outcome->cause->time)
        return;
    outcome->cause = cause;
    outcome->pattern = pattern;
    outcome->counted_until = cause->time;
}

/* What remains of a call once all that it needs is there takes as long as it did, unless the network is imagined. */
static void imagine_call(const struct replay *replay, struct actor *actor, const struct outcome *outcome,
                         unsigned traits)
{
    double rest = larger((double)(actor->exit - outcome->needed), 0);
    double modelled = (traits & (TRAIT_MPI | TRAIT_INIT | TRAIT_FINALIZE)) == TRAIT_MPI ? 0 : rest;
    const double rests[SCENARIO_COUNT] = {
        [SCENARIO_INSTANT_NETWORK] = modelled,
        [SCENARIO_NETWORK] = modelled,
        [SCENARIO_BALANCE] = rest,
        [SCENARIO_SPEED_UP] = rest,
        [SCENARIO_TOGETHER] = replay->scenarios->is_asked[SCENARIO_NETWORK] ? modelled : rest,
    };
    for (enum scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++)
        actor->imagined[scenario] =
            larger(outcome->revives ? 0 : actor->imagined[scenario], outcome->ready[scenario]) + rests[scenario];
}

static void hop(struct replay *replay, struct actor *actor, const struct stamp *cause)
{
    actor->path = path_extend(&replay->paths, cause->path, PATH_HOP | actor->location, cause->time);
}

void book(struct replay *replay, const struct instance *instance)
{
    waits_of(tally_at(replay, instance->tally))[instance->pattern] += instance->duration;
    if (patterns[instance->pattern].is_waiting)
        offer_wait(&replay->analysis->statistics, instance);
}

/* A call that waits for a sender and then for something else is a late sender at first. */
static void split_off_late_sender(struct replay *replay, struct actor *actor, const struct stamp *sender,
                                  struct instance *wait)
{
    struct instance first = *wait;
    first.pattern = PATTERN_LATE_SENDER;
    first.cause = sender->location;
    first.duration = sender->time - actor->enter < wait->duration ? sender->time - actor->enter : wait->duration;
    book(replay, &first);
    count_instance(&replay->analysis->statistics, &first);
    note_late_sender(actor, &first, sender->time);
    wait->enter += first.duration;
    wait->duration -= first.duration;
}

/* Gives the wait, which has no duration if there is none. It is booked, but left to the caller to count. */
struct instance settle(struct replay *replay, struct actor *actor, const struct outcome *outcome)
{
    struct tally *tally = tally_at(replay, actor->tally);
    tally->visits += actor->step->flags & STEP_IS_VISIT;
    tally->time[actor->team_depth > 0] += actor->exit - actor->enter;
    imagine_call(replay, actor, outcome, tally->traits);

    const struct stamp *cause = outcome->cause;
    struct instance wait = {
        0, actor->enter, actor->exit, actor->tally, cause ? cause->location : NO_ID, outcome->pattern};
    int64_t until = actor->enter;
    if (actor->step->flags & STEP_IS_IDLE) {
        wait.duration = actor->exit - actor->enter;
        wait.pattern = replay->program->kinds[actor->nodes.items[actor->step->node].node.region].pattern;
    }
    if (cause && outcome->revives) {
        hop(replay, actor, cause);
        spend(replay, actor, actor->tally, cause->time, actor->enter);
    } else if (cause) {
        until = cause->time < actor->exit ? cause->time : actor->exit;
        if (!wait.duration && wait.pattern != PATTERN_UNNAMED && outcome->counted_until > actor->enter)
            wait.duration = (outcome->counted_until < until ? outcome->counted_until : until) - actor->enter;
        blame(replay, actor, outcome, until, wait.duration);
        if (cause->time <= actor->resume)
            hop(replay, actor, cause);
    }
    if (until < actor->exit)
        spend(replay, actor, actor->tally, until, actor->exit);
    if (wait.duration && outcome->sender)
        split_off_late_sender(replay, actor, outcome->sender, &wait);
    if (wait.duration)
        book(replay, &wait);
    return wait;
}
