/* The effects of a step on its location's severities, history, critical path and simulated clocks. */
#include "replay.h"

static inline void spend(struct replay *replay, struct thread *thread, uint32_t severity, int64_t start, int64_t end)
{
    add_to_history(replay, thread->history, (struct interval){start, end, severity, 0});
    thread->path = path_extend(&replay->paths, thread->path, severity, end - start);
}

static void simulate_work(struct replay *replay, struct thread *thread, const struct step_work *step_work)
{
    double *clocks = thread->simulated, balanced = step_work->balanced, both = 0;
    if (balanced) {
        enum balance_kind kind = is_stream(replay->program, thread->location) ? BALANCE_STREAMS
                                 : thread->team_depth                         ? BALANCE_IN_TEAMS
                                                                              : BALANCE_OUTSIDE_TEAMS;
        balanced = balanced_time(replay->scenarios, thread->location, kind, balanced);
        both = (balanced - step_work->balanced) * (1 - step_work->saved_of_balanced / step_work->balanced);
    }
    clocks[SCENARIO_INSTANT_NETWORK] += step_work->total - step_work->polling;
    clocks[SCENARIO_NETWORK] += step_work->total - step_work->polling;
    clocks[SCENARIO_BALANCE] += step_work->total - step_work->balanced + balanced;
    clocks[SCENARIO_SPEED_UP] += step_work->total - step_work->saved;
    clocks[SCENARIO_TOGETHER] += step_work->total - step_work->saved + both -
                                 (replay->scenarios->is_asked[SCENARIO_NETWORK] ? step_work->polling : 0);
}

void do_work(struct replay *replay, struct thread *thread)
{
    const struct step *step = thread->step;
    int64_t previous_exit = thread->exit - thread->shift;
    thread->shift = replay->processes[thread->process].shift;
    struct step_work step_work = {.total = (double)(step->enter - previous_exit)};
    int64_t time = step->start + thread->shift;
    bool is_in_team = thread->team_depth, has_changes = replay->scenarios->has_changes;
    for (const struct work *work = thread->work, *end = work + step->work_count; work < end; work++) {
        uint32_t id = severity_of(replay, thread, work->node);
        struct severity *severity = severity_at(replay, id);
        severity->visits += work->visits;
        severity->time[is_in_team] += work->time;
        spend(replay, thread, id, time, time + work->time);
        time += work->time;
        if (severity->traits & (TRAIT_TEST | TRAIT_PROBE))
            step_work.polling += (double)work->time;
        if (has_changes && !(severity->traits & TRAIT_MPI))
            apply_effects(replay->scenarios, &replay->program->trace.definitions, severity->callpath,
                          (double)work->time, &step_work);
    }
    thread->work += step->work_count;
    simulate_work(replay, thread, &step_work);
    thread->enter = step->enter + thread->shift;
    thread->resume = thread->exit = step->exit + thread->shift;
}

/* The step cannot have ended before `time`. Its process's clock is put forward from here on. */
void correct_clock(struct replay *replay, struct thread *thread, int64_t time)
{
    if (time <= thread->resume)
        return;
    struct counts *counts = &replay->analysis->counts;
    int64_t shift = thread->shift + time - thread->exit, *process_shift = &replay->processes[thread->process].shift;
    counts->clock_corrections++;
    if (counts->largest_correction < time - thread->exit)
        counts->largest_correction = time - thread->exit;
    if (*process_shift < shift && shift < INT64_MAX >> 4)
        *process_shift = shift;
    thread->resume = time;
}

void depend(const struct thread *thread, struct outcome *outcome, int64_t time, const double *simulated,
            double transfer)
{
    if (time > thread->resume)
        return;
    outcome->needed = time > outcome->needed ? time : outcome->needed;
    for (enum scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
        bool is_modelled = scenario == SCENARIO_NETWORK || scenario == SCENARIO_TOGETHER;
        outcome->ready[scenario] = larger(outcome->ready[scenario], simulated[scenario] + (is_modelled ? transfer : 0));
    }
}

/* Of a call's several waits only the longest counts. */
void wait_for(const struct thread *thread, struct outcome *outcome, struct sync_point *cause, enum pattern pattern)
{
    if (cause->time <= thread->enter || pattern == PATTERN_NONE || cause->location == thread->location)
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

/* Once its dependences are met, the rest of a call takes as long as it did, unless the network is simulated. */
static void simulate_call(const struct replay *replay, struct thread *thread, const struct outcome *outcome,
                          unsigned traits)
{
    double rest = larger((double)(thread->exit - outcome->needed), 0);
    double modelled = (traits & (TRAIT_MPI | TRAIT_INIT | TRAIT_FINALIZE)) == TRAIT_MPI ? 0 : rest;
    const double rests[SCENARIO_COUNT] = {
        [SCENARIO_INSTANT_NETWORK] = modelled,
        [SCENARIO_NETWORK] = modelled,
        [SCENARIO_BALANCE] = rest,
        [SCENARIO_SPEED_UP] = rest,
        [SCENARIO_TOGETHER] = replay->scenarios->is_asked[SCENARIO_NETWORK] ? modelled : rest,
    };
    for (enum scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++)
        thread->simulated[scenario] =
            larger(outcome->ends_idleness ? 0 : thread->simulated[scenario], outcome->ready[scenario]) +
            rests[scenario];
}

static void hop(struct replay *replay, struct thread *thread, const struct sync_point *cause)
{
    thread->path = path_extend(&replay->paths, cause->path, PATH_HOP | thread->location, cause->time);
}

void account(struct replay *replay, const struct wait_state *instance)
{
    struct severity *severity = severity_at(replay, instance->severity);
    waits_of(severity)[instance->pattern] += instance->duration;
    if (!pattern_table[instance->pattern].is_waiting)
        return;
    /* By its own clock, so that a viewer of the trace finds it within its call. */
    struct wait_state listed = *instance;
    listed.enter -= replay->threads[severity->location].shift;
    offer_wait(&replay->analysis->statistics, &listed);
}

/* A call that waits for a sender and then for something else is a late sender at first. */
static void split_off_late_sender(struct replay *replay, struct thread *thread, const struct sync_point *sender,
                                  struct wait_state *wait)
{
    struct wait_state first = *wait;
    first.pattern = PATTERN_LATE_SENDER;
    first.cause = sender->location;
    first.duration = sender->time - thread->enter < wait->duration ? sender->time - thread->enter : wait->duration;
    account(replay, &first);
    count_instance(&replay->analysis->statistics, &first);
    note_late_sender(thread, &first, sender->time);
    wait->enter += first.duration;
    wait->duration -= first.duration;
}

/* Gives the wait, which has no duration if there is none. It is added to its severity; the caller adds it to the
 * statistics. */
struct wait_state account_step(struct replay *replay, struct thread *thread, const struct outcome *outcome)
{
    struct severity *severity = severity_at(replay, thread->severity);
    severity->visits += thread->step->flags & STEP_IS_VISIT;
    severity->time[thread->team_depth > 0] += thread->exit - thread->enter;
    simulate_call(replay, thread, outcome, severity->traits);

    const struct sync_point *cause = outcome->cause;
    struct wait_state wait = {
        0, thread->enter, thread->exit, thread->severity, cause ? cause->location : NO_ID, outcome->pattern};
    int64_t until = thread->enter;
    if (thread->step->flags & STEP_IS_IDLE) {
        wait.duration = thread->exit - thread->enter;
        wait.pattern = replay->program->classes[thread->nodes.items[thread->step->node].node.region].pattern;
    }
    if (cause && outcome->ends_idleness) {
        if (cause->location != thread->location)
            hop(replay, thread, cause);
        spend(replay, thread, thread->severity, cause->time, thread->enter);
    } else if (cause) {
        until = cause->time < thread->exit ? cause->time : thread->exit;
        if (!wait.duration && wait.pattern != PATTERN_UNNAMED && outcome->counted_until > thread->enter)
            wait.duration = (outcome->counted_until < until ? outcome->counted_until : until) - thread->enter;
        if (wait.pattern == PATTERN_DEVICE)
            charge_device_work(replay, thread, cause, until);
        else
            charge_delays(replay, thread, outcome, until, wait.duration);
        if (cause->time <= thread->resume)
            hop(replay, thread, cause);
    }
    if (until < thread->exit)
        spend(replay, thread, thread->severity, until, thread->exit);
    if (wait.duration && outcome->sender)
        split_off_late_sender(replay, thread, outcome->sender, &wait);
    if (wait.duration)
        account(replay, &wait);
    return wait;
}
