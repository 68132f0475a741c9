/* The second stage: all locations' steps, replayed together in about the order of time.
 *
 * An arriving step leaves a *stamp* for those that depend on it. A departing step collects the stamps that it depends
 * on into its *outcome*. If one is not there at the step's own time, clocks disagree or events are missing: the actor
 * then blocks, and gives up once nobody else can go on, or the others have gone a long way without it.
 */
#pragma once

#include "analysis.h"
#include "hash_table.h"
#include "pool.h"
#include "schedule.h"

struct stamp {
    int64_t time; /* while in use */
    uint32_t uses;
    path_id path;
    def_id location;
    uint32_t tally;
    double imagined[SCENARIO_COUNT];
};

/* Whose delays lie at the root of a wait. Unused entries have no share. */
enum { CULPRITS = 8 };
struct culprits {
    struct {
        uint32_t tally;
        float share;
    } list[CULPRITS];
};

enum { HISTORY = 256, GROUPS_MET = 4, PEERS_MET = 64, LATE_SENDERS_KEPT = 128 };

/* What a location did lately, and with whom it was last in step. */
struct history {
    struct episode {
        int64_t start, end;
        uint32_t tally;
        uint32_t wait; /* one more than its index in `culprits`, or 0 for work */
    } episodes[HISTORY];
    uint64_t count, wait_count;
    struct culprits *culprits;

    int64_t horizon; /* when it last met everybody that it deals with */
    int64_t settled; /* nobody will ask what it did before */
    struct encounter {
        def_id with;
        int64_t time;
    } groups[GROUPS_MET], peers[PEERS_MET];

    /* Episodes since then that no longer fit are summed up, their work in the tallies. */
    ARRAY(uint32_t) forgotten;
    int64_t forgotten_start, forgotten_end, forgotten_waiting, longest_forgotten;
    struct culprits forgotten_culprits; /* the longest wait's */
};

struct outcome {
    struct stamp *cause;        /* the latest that it waited for */
    int64_t counted_until;      /* if the pattern ends before the wait does */
    const struct stamp *sender; /* the latest late sender, even if a receiver was later still */
    int64_t needed;             /* the latest time that it depended on */
    double ready[SCENARIO_COUNT];
    enum pattern pattern;
    bool revives, starts_anew; /* the latter: only what the cause did during the wait is to blame */
};

struct bound_node {
    struct node node;
    uint32_t tally;
    def_id team_root; /* for which the tally holds */
    bool is_in_team;  /* whether it lies under NODE_TEAM_ROOT */
};

struct actor {
    def_id location, process;
    enum { LOADING, ARRIVING, DEPARTING, ENDED } phase;
    const struct step *step, *steps_end;
    const struct work *work;
    struct operation *operations;
    struct batch_summary batch;
    ARRAY(struct bound_node) nodes;
    struct hash_table bindings; /* a node and a team's root, to one more than their tally */

    int64_t shift, enter, exit; /* the step's times, corrected by the shift */
    int64_t resume;             /* its exit, or later if its clock has just been found to be behind */
    uint32_t tally;
    struct stamp *stamp;
    path_id path;
    double imagined[SCENARIO_COUNT];
    bool has_begun;

    uint32_t checked; /* operations known to be ready, or given up */
    bool gives_up;
    struct actor **blocked_in, *next_blocked;
    uint64_t blocked_since;
    int64_t impatient_until;

    uint32_t team_depth;
    def_id team_root, outer_fork; /* call paths */
    int64_t team_start;

    struct history *history;
    struct late_sender {
        struct instance wait;
        int64_t sent;
    } * late_senders; /* a stack in a ring, of those not yet found to be in the wrong order */
    uint32_t late_sender_top, late_sender_count;
};

struct moment {
    bool is_known;
    int64_t time;
    double ideal;
};

struct process_state {
    int64_t shift;
    uint32_t ended;
    struct moment start, end, initialised, finalising;
};

struct replay {
    struct analysis *analysis;
    struct program *program;
    struct scenarios *scenarios;
    struct supply *supply;
    void (*progress)(uint64_t records);
    struct actor *actors;
    struct process_state *processes;
    struct venue *venues; /* by communicator */
    struct schedule schedule;
    uint64_t step_count;
    uint32_t ended;
    int64_t now;
    struct paths paths;
    path_id last_path; /* of the location that has ended last */

    struct hash_table tally_ids, channels, requests, meetings, locks, signals;
    size_t request_limit;
    struct pool stamps, messages, meeting_pool;
    ARRAY(uint32_t) unbound;
    struct blame_scratch *scratch;
};

/* Requests of different kinds have different keys. */
enum request_kind { REQUEST_SEND, REQUEST_RECEIVE, REQUEST_MEETING, REQUEST_UNRESOLVED };

static inline struct key request_key(const struct actor *actor, enum request_kind kind, uint64_t request)
{
    return (struct key){pair(actor->process, kind), request};
}

static inline struct tally *tally_at(const struct replay *replay, uint32_t id)
{
    return &replay->analysis->tallies.items[id];
}

static inline struct stamp *share_stamp(struct stamp *stamp)
{
    stamp->uses++;
    return stamp;
}

static inline void release(struct replay *replay, struct stamp *stamp)
{
    if (stamp && !--stamp->uses)
        pool_give(&replay->stamps, stamp);
}

static inline void replace(struct replay *replay, struct stamp **held, struct stamp *stamp)
{
    struct stamp *old = *held;
    *held = stamp;
    release(replay, old);
}

static inline bool has_ended(const struct replay *replay, def_id process)
{
    return replay->processes[process].ended == replay->program->processes[process].threads;
}

/* replay.c */
struct stamp *stamp_of(struct replay *replay, struct actor *actor); /* one use of it */
void wake(struct replay *replay, struct actor **blocked);
void add_unresolved(struct replay *replay, struct actor *actor, const struct operation *start);

/* Every operation arrives, and ends once its step is settled. One with the flag DEPARTS says in between whether it is
 * ready, and departs. `is_due` is whether the replay has reached the step's exit; if so, one that is not ready names
 * the list in which to block. Any rule may be NULL: without `is_ready` it is ready when due. */
struct operation_rules {
    void (*arrive)(struct replay *replay, struct actor *actor, struct operation *operation);
    bool (*is_ready)(struct replay *replay, struct actor *actor, struct operation *operation, bool is_due,
                     struct actor ***list);
    void (*depart)(struct replay *replay, struct actor *actor, struct operation *operation, struct outcome *outcome);
    void (*end)(struct replay *replay, struct actor *actor, struct operation *operation, struct instance *wait);
};
extern const struct operation_rules send_rules, receive_rules, probe_rules, cancel_rules, meeting_rules, team_rules,
    lock_rules, signal_rules, any_task_rules;

/* outcome.c */
void correct_clock(struct replay *replay, struct actor *actor, int64_t time);
void depend(const struct actor *actor, struct outcome *outcome, int64_t time, const double *imagined, double transfer);
void wait_for(const struct actor *actor, struct outcome *outcome, struct stamp *cause, enum pattern pattern);
void do_work(struct replay *replay, struct actor *actor);
struct instance settle(struct replay *replay, struct actor *actor, const struct outcome *outcome);
void book(struct replay *replay, const struct instance *instance);

/* tallies.c */
def_id callpath_of(struct replay *replay, def_id parent, def_id region);
uint32_t find_tally(struct replay *replay, def_id location, def_id callpath);
void add_nodes(struct actor *actor, const struct node *nodes, size_t count);
uint32_t bind_node(struct replay *replay, struct actor *actor, uint32_t node);
int64_t *waits_of(struct tally *tally);
struct cost *cost_of(struct tally *tally);

static inline uint32_t tally_of(struct replay *replay, struct actor *actor, uint32_t node)
{
    const struct bound_node *bound = &actor->nodes.items[node];
    bool is_bound = bound->tally != NO_ID && (!bound->is_in_team || bound->team_root == actor->team_root);
    return is_bound ? bound->tally : bind_node(replay, actor, node);
}

/* blame.c */
void forget_episode(struct replay *replay, struct history *history, const struct episode *episode);
void blame(struct replay *replay, struct actor *actor, const struct outcome *outcome, int64_t until, int64_t counted);
void meet_group(struct actor *actor, def_id communicator, int64_t time);
void blame_free(struct replay *replay);

static inline void remember(struct replay *replay, struct history *history, struct episode episode)
{
    struct episode *slot = &history->episodes[history->count++ % HISTORY];
    if (slot->end > history->settled)
        forget_episode(replay, history, slot);
    *slot = episode;
}

/* messages.c, meetings.c, threads.c */
void note_late_sender(struct actor *actor, const struct instance *wait, int64_t sent);
void messages_finish(struct replay *replay);
void meetings_begin(struct replay *replay);
void meetings_finish(struct replay *replay);
struct stamp **last_task_of(struct replay *replay, def_id team);
void revive(struct replay *replay, struct actor *actor, struct outcome *outcome, struct stamp *cause);
void leave_team(struct replay *replay, struct actor *actor);
void threads_finish(struct replay *replay);

/* totals.c */
void add_totals(struct replay *replay);
