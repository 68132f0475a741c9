/* From a wait to the delays that caused it.
 *
 * The late location's history since the two were last in step is held against the waiting one's. The wait is shared
 * among the call paths in which the late one spent more time, and its own waits. Each wait keeps its culprits, so that
 * the share that falls on it passes on to them at once, however long the chain behind it.
 */
#include "replay.h"

struct suspect {
    uint32_t tally;
    double weight;
};

typedef ARRAY(struct suspect) suspects;

struct blame_scratch {
    suspects delays;        /* the late location's tallies */
    suspects inherited;     /* the culprits of its waits */
    ARRAY(uint32_t) places; /* by call path: one more than its index in `delays` */
    uint32_t draws;
};

void blame_free(struct replay *replay)
{
    if (!replay->scratch)
        return;
    free(replay->scratch->delays.items);
    free(replay->scratch->inherited.items);
    free(replay->scratch->places.items);
    free(replay->scratch);
}

void forget_episode(struct replay *replay, struct history *history, const struct episode *episode)
{
    if (history->forgotten_end <= history->settled) {
        while (history->forgotten.count)
            tally_at(replay, history->forgotten.items[--history->forgotten.count])->forgotten = 0;
        history->forgotten_start = episode->start;
        history->forgotten_waiting = history->longest_forgotten = 0;
    }
    int64_t duration = episode->end - episode->start;
    history->forgotten_end = episode->end;
    if (episode->wait) {
        history->forgotten_waiting += duration;
        if (duration > history->longest_forgotten) {
            history->longest_forgotten = duration;
            history->forgotten_culprits = history->culprits[episode->wait - 1];
        }
    } else if (duration) {
        struct tally *tally = tally_at(replay, episode->tally);
        if (!tally->forgotten)
            PUSH(&history->forgotten, episode->tally);
        tally->forgotten += duration;
    }
}

void meet_group(struct actor *actor, def_id communicator, int64_t time)
{
    struct encounter *groups = actor->history->groups, *chosen = groups;
    for (struct encounter *each = groups; each < groups + GROUPS_MET && chosen->with != communicator; each++)
        if (each->with == communicator || each->time < chosen->time)
            chosen = each;
    *chosen = (struct encounter){communicator, time};
}

static int64_t last_in_step(const struct actor *actor, const struct actor *other)
{
    const struct history *own = actor->history, *theirs = other->history;
    const struct encounter *peer = &own->peers[other->location % PEERS_MET];
    int64_t time = peer->with == other->location && peer->time > own->horizon ? peer->time : own->horizon;
    for (const struct encounter *group = own->groups; group < own->groups + GROUPS_MET; group++)
        for (int i = 0; group->time > time && i < GROUPS_MET; i++)
            if (theirs->groups[i].with == group->with && theirs->groups[i].time >= group->time)
                time = group->time;
    return time < actor->enter ? time : actor->enter;
}

static inline void add_suspect(struct replay *replay, suspects *list, uint32_t id, double weight)
{
    struct tally *tally = tally_at(replay, id);
    if (!tally->mark) {
        PUSH(list, (struct suspect){id, 0});
        tally->mark = (uint32_t)list->count;
    }
    list->items[tally->mark - 1].weight += weight;
}

static void inherit(struct replay *replay, const struct culprits *culprits, double time)
{
    for (int i = 0; i < CULPRITS && culprits->list[i].share > 0; i++)
        add_suspect(replay, &replay->scratch->inherited, culprits->list[i].tally, time * culprits->list[i].share);
}

static inline void weigh_work(struct replay *replay, uint32_t tally, double time, bool is_late)
{
    struct blame_scratch *scratch = replay->scratch;
    uint32_t *place = &scratch->places.items[tally_at(replay, tally)->callpath];
    if (is_late && !*place) {
        PUSH(&scratch->delays, (struct suspect){tally, 0});
        *place = (uint32_t)scratch->delays.count;
    }
    if (*place)
        scratch->delays.items[*place - 1].weight += is_late ? time : -time;
}

static inline int64_t overlap(int64_t start, int64_t end, int64_t since, int64_t until)
{
    return (end < until ? end : until) - (start > since ? start : since);
}

/* The late location is weighed first. */
static inline void weigh(struct replay *replay, const struct history *history, int64_t since, int64_t until,
                         bool is_late)
{
    uint64_t oldest = history->count > HISTORY ? history->count - HISTORY : 0;
    for (uint64_t i = history->count; i > oldest; i--) {
        const struct episode *episode = &history->episodes[(i - 1) % HISTORY];
        if (episode->end <= since)
            return;
        int64_t time = overlap(episode->start, episode->end, since, until);
        if (time > 0 && !episode->wait)
            weigh_work(replay, episode->tally, (double)time, is_late);
        else if (time > 0 && is_late)
            inherit(replay, &history->culprits[episode->wait - 1], (double)time);
    }
    int64_t time = overlap(history->forgotten_start, history->forgotten_end, since, until);
    if (time <= 0)
        return;
    double share = (double)time / (double)(history->forgotten_end - history->forgotten_start);
    for (size_t i = 0; i < history->forgotten.count; i++) {
        uint32_t tally = history->forgotten.items[i];
        weigh_work(replay, tally, share * (double)tally_at(replay, tally)->forgotten, is_late);
    }
    if (is_late && history->forgotten_waiting)
        inherit(replay, &history->forgotten_culprits, share * (double)history->forgotten_waiting);
}

static inline void add_victim(struct cost *cost, def_id callpath, double time)
{
    struct victim *least = cost->victims;
    for (struct victim *each = cost->victims; each < cost->victims + VICTIMS; each++) {
        if (each->callpath == callpath) {
            each->time += time;
            return;
        }
        least = each->time < least->time ? each : least;
    }
    if (time > least->time)
        *least = (struct victim){callpath, time};
}

static void add_delay(struct cost *cost, double delay, int64_t since, int64_t until)
{
    bool is_the_same = since + (until - since) / 2 < cost->last_delay_end;
    double known = is_the_same ? cost->last_delay : 0;
    if (delay > known) {
        cost->delay += delay - known;
        cost->last_delay = delay;
    }
    cost->last_delay_end = until > cost->last_delay_end ? until : cost->last_delay_end;
}

/* Too many suspects are thinned out without bias: the large ones keep their shares, and the small ones draw lots, by
 * weight, for equal parts of the rest. */
static void keep_culprits(struct blame_scratch *scratch, const suspects *all, double total, struct culprits *kept)
{
    double large = all->count > CULPRITS ? total / CULPRITS : 0, rest = total;
    int count = 0;
    for (size_t i = 0; i < all->count && count < CULPRITS; i++) {
        if (all->items[i].weight <= large)
            continue;
        kept->list[count].tally = all->items[i].tally;
        kept->list[count++].share = (float)(all->items[i].weight / total);
        rest -= all->items[i].weight;
    }
    if (large && count < CULPRITS) {
        double part = rest / (CULPRITS - count);
        double next = part * (scratch->draws += 0x9e3779b9U) / 0x1p32;
        for (size_t i = 0; part > 0 && i < all->count; i++) {
            for (next -= all->items[i].weight > large ? 0 : all->items[i].weight; next < 0 && count < CULPRITS;
                 next += part) {
                kept->list[count].tally = all->items[i].tally;
                kept->list[count++].share = (float)(part / total);
            }
        }
    }
    if (count < CULPRITS)
        kept->list[count].share = 0;
}

static struct blame_scratch *prepare_scratch(struct replay *replay)
{
    struct blame_scratch *scratch =
        replay->scratch ? replay->scratch : (replay->scratch = NEW(struct blame_scratch, 1));
    while (scratch->places.count < count_of(&replay->program->trace.definitions, KIND_CALLPATH))
        PUSH(&scratch->places, 0);
    scratch->delays.count = scratch->inherited.count = 0;
    return scratch;
}

/* Leaves only the call paths in which the late location took longer, and gives the weight of all suspects. */
static double sift(struct replay *replay, const struct stamp *cause)
{
    struct blame_scratch *scratch = replay->scratch;
    double total = 0;
    size_t kept = 0;
    for (size_t i = 0; i < scratch->delays.count; i++) {
        struct suspect delay = scratch->delays.items[i];
        scratch->places.items[tally_at(replay, delay.tally)->callpath] = 0;
        scratch->delays.items[kept] = delay;
        kept += delay.weight > 0;
        total += delay.weight > 0 ? delay.weight : 0;
    }
    scratch->delays.count = kept;
    for (size_t i = 0; i < scratch->inherited.count; i++)
        total += scratch->inherited.items[i].weight;
    if (total > 0)
        return total;
    PUSH(&scratch->delays, (struct suspect){cause->tally, 1});
    return 1;
}

/* The wait lasts from the step's enter to `until`, and `counted` of it is charged. */
void blame(struct replay *replay, struct actor *actor, const struct outcome *outcome, int64_t until, int64_t counted)
{
    const struct stamp *cause = outcome->cause;
    struct actor *late = &replay->actors[cause->location];
    struct history *history = actor->history;
    struct blame_scratch *scratch = prepare_scratch(replay);
    int64_t since = outcome->starts_anew ? actor->enter : last_in_step(actor, late);
    weigh(replay, late->history, since, cause->time, true);
    weigh(replay, history, since, actor->enter, false);
    double total = sift(replay, cause), rate = (double)counted / total;

    /* While a primary thread waits alone, its workers are idle. */
    const struct process_shape *process = &replay->program->processes[actor->process];
    double idle_rate = actor->team_depth || process->first_location != actor->location ? 0 : rate * process->workers;
    def_id victim = tally_at(replay, actor->tally)->callpath;
    for (size_t i = 0; counted && i < scratch->inherited.count; i++) {
        struct suspect suspect = scratch->inherited.items[i];
        struct cost *cost = cost_of(tally_at(replay, suspect.tally));
        cost->indirect += rate * suspect.weight;
        cost->idle += idle_rate * suspect.weight;
        add_victim(cost, victim, rate * suspect.weight);
    }
    for (size_t i = 0; i < scratch->delays.count; i++) {
        struct suspect suspect = scratch->delays.items[i];
        struct cost *cost = cost_of(tally_at(replay, suspect.tally));
        cost->direct += rate * suspect.weight;
        cost->idle += idle_rate * suspect.weight;
        add_victim(cost, victim, rate * suspect.weight);
        add_delay(cost, suspect.weight, since, cause->time);
        add_suspect(replay, &scratch->inherited, suspect.tally, suspect.weight);
    }
    for (size_t i = 0; i < scratch->inherited.count; i++)
        tally_at(replay, scratch->inherited.items[i].tally)->mark = 0;

    if (!history->culprits)
        history->culprits = NEW(struct culprits, HISTORY);
    uint32_t index = history->wait_count++ % HISTORY;
    remember(replay, history, (struct episode){actor->enter, until, actor->tally, index + 1});
    keep_culprits(scratch, &scratch->inherited, total, &history->culprits[index]);
    history->peers[late->location % PEERS_MET] = (struct encounter){late->location, until};
    late->history->peers[actor->location % PEERS_MET] = (struct encounter){actor->location, cause->time};
}
