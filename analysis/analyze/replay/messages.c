/* Point-to-point messages. Sends and posted receives are paired first come, first served, on each channel: a
 * communicator, a tag, a sender and a receiver. */
#include "replay.h"

enum { LEAST_REQUEST_LIMIT = 1 << 12, EAGER_LIMIT = 32 << 10 /* bytes */ };

/* A send that waited at least so long for its receiver is taken to have needed it, however small. */
#define TELLING_WAIT 20e-6

struct message {
    struct message *next; /* a channel's unpaired messages form a ring, which the table enters at the last */
    struct stamp *sent, *posted;
    struct actor *blocked;
    uint64_t bytes;
    def_id receiver;
    uint8_t holders; /* the channel, the sender and the receiver */
    bool is_rendezvous, is_buffered, is_cancelled, is_received;
    struct instance send_call; /* one that ended before the receive was known; it has no exit if there is none */
};

static void let_go(struct replay *replay, struct message *message)
{
    if (!message || --message->holders)
        return;
    release(replay, message->sent);
    release(replay, message->posted);
    pool_give(&replay->messages, message);
}

static struct key channel_key(const struct operation *operation, def_id sender, def_id receiver)
{
    return (struct key){pair(operation->communicator, operation->tag), pair(sender, receiver)};
}

static struct message *take_first(struct replay *replay, struct slot *channel)
{
    struct message *last = channel->pointer, *first = last->next;
    if (first == last)
        table_remove(&replay->channels, channel);
    else
        last->next = first->next;
    return first;
}

/* The oldest message that lacks this side, or else a new one. The caller becomes a holder. */
static struct message *pair_up(struct replay *replay, struct key key, bool is_send, def_id peer)
{
    struct slot *channel;
    struct message *last;
    while ((last = (channel = table_find(&replay->channels, key))->pointer) && !last->next->sent == is_send) {
        struct message *first = take_first(replay, channel);
        if (!first->is_cancelled) {
            replay->analysis->counts.messages++;
            return first;
        }
        let_go(replay, first);
    }
    struct message *message = pool_take(&replay->messages, sizeof *message);
    *message = (struct message){.next = last ? last->next : message, .holders = 2};
    if (has_ended(replay, peer)) {
        ++*(is_send ? &replay->analysis->counts.unmatched_sends : &replay->analysis->counts.unmatched_receives);
        message->holders = 1;
        return message;
    }
    if (last)
        last->next = message;
    table_fill(&replay->channels, channel, key, (uintptr_t)message);
    return message;
}

/* A request that the program frees never completes in the trace. Once received, its message cannot make anyone wait. */
static void drop_freed_requests(struct replay *replay)
{
    struct hash_table *requests = &replay->requests;
    for (size_t i = 0; i < requests->size; i++) {
        struct slot *slot = &requests->slots[i];
        for (struct message *message; (message = slot->pointer) && (uint32_t)slot->key.high == REQUEST_SEND &&
                                      (message->is_received || has_ended(replay, message->receiver));) {
            let_go(replay, message);
            table_remove(requests, slot);
        }
    }
    replay->request_limit = 2 * requests->count + requests->size / 8;
}

static void hold(struct replay *replay, struct actor *actor, struct operation *operation, enum request_kind kind,
                 struct message *message)
{
    if (operation->flags & DEPARTS)
        operation->link = message;
    else
        let_go(replay, (struct message *)table_put(&replay->requests, request_key(actor, kind, operation->key),
                                                   (uintptr_t)message));
}

static void send_arrives(struct replay *replay, struct actor *actor, struct operation *send)
{
    if (!(send->flags & ARRIVES)) {
        send->link = (void *)table_take(&replay->requests, request_key(actor, REQUEST_SEND, send->key));
        return;
    }
    struct message *message = pair_up(replay, channel_key(send, actor->process, send->peer), true, send->peer);
    message->sent = stamp_of(replay, actor);
    message->bytes = send->bytes;
    message->receiver = send->peer;
    message->is_buffered = send->flags & BUFFERED;
    message->is_rendezvous = !message->is_buffered && (send->flags & SYNCHRONOUS || send->bytes >= EAGER_LIMIT);
    if (message->blocked)
        wake(replay, &message->blocked);
    hold(replay, actor, send, REQUEST_SEND, message);
    if (replay->requests.count > replay->request_limit + LEAST_REQUEST_LIMIT)
        drop_freed_requests(replay);
}

static bool send_is_ready(struct replay *replay, struct actor *actor, struct operation *send, bool is_due,
                          struct actor ***list)
{
    (void)replay, (void)actor, (void)list;
    const struct message *message = send->link;
    return is_due || !message || message->posted;
}

static double transfer_time(const struct replay *replay, const struct message *message)
{
    return replay->scenarios->latency + (double)message->bytes * replay->scenarios->ticks_per_byte;
}

static void send_departs(struct replay *replay, struct actor *actor, struct operation *send, struct outcome *outcome)
{
    struct message *message = send->link;
    if (!message || message->is_buffered)
        return;
    struct stamp *posted = message->posted;
    if (!posted && send->pattern != PATTERN_NONE && actor->step->operation_count == 1)
        message->send_call = (struct instance){0, actor->enter, actor->exit, actor->tally, NO_ID, send->pattern};
    if (!posted || posted->time >= actor->exit)
        return;
    wait_for(actor, outcome, posted, send->pattern);
    if (message->is_rendezvous || (posted->time > actor->enter && actor->step->operation_count == 1 &&
                                   seconds(replay->program, (double)(posted->time - actor->enter)) > TELLING_WAIT)) {
        depend(actor, outcome, posted->time, posted->imagined, transfer_time(replay, message));
        depend(actor, outcome, message->sent->time, message->sent->imagined, transfer_time(replay, message));
    }
}

/* The receiver was blocked in the replay while the send ended. The wait still counts, but has no part in the paths. */
static void book_missed_wait(struct replay *replay, struct message *message)
{
    struct instance wait = message->send_call;
    wait.duration = message->posted->time - wait.enter;
    wait.cause = message->posted->location;
    if (wait.duration > 0 && message->posted->time < wait.exit) {
        book(replay, &wait);
        count_instance(&replay->analysis->statistics, &wait);
    }
}

static void receive_arrives(struct replay *replay, struct actor *actor, struct operation *receive)
{
    struct stamp *posted = NULL;
    if (receive->flags & UNRESOLVED) {
        add_unresolved(replay, actor, receive);
        return;
    }
    if (!(receive->flags & ARRIVES)) {
        receive->link = (void *)table_take(&replay->requests, request_key(actor, REQUEST_RECEIVE, receive->key));
        if (receive->link)
            return;
        posted = (void *)table_take(&replay->requests, request_key(actor, REQUEST_UNRESOLVED, receive->key));
    }
    struct message *message =
        pair_up(replay, channel_key(receive, receive->peer, actor->process), false, receive->peer);
    message->posted = posted ? posted : stamp_of(replay, actor);
    if (message->send_call.exit)
        book_missed_wait(replay, message);
    hold(replay, actor, receive, REQUEST_RECEIVE, message);
}

static bool receive_is_ready(struct replay *replay, struct actor *actor, struct operation *receive, bool is_due,
                             struct actor ***list)
{
    (void)is_due;
    struct message *message = receive->link;
    *list = &message->blocked;
    return message->sent || actor->gives_up || has_ended(replay, receive->peer);
}

void note_late_sender(struct actor *actor, const struct instance *wait, int64_t sent)
{
    if (!actor->late_senders)
        actor->late_senders = NEW(struct late_sender, LATE_SENDERS_KEPT);
    actor->late_senders[++actor->late_sender_top % LATE_SENDERS_KEPT] = (struct late_sender){*wait, sent};
    actor->late_sender_count += actor->late_sender_count < LATE_SENDERS_KEPT;
}

/* Earlier waits were in the wrong order if their messages were sent after this one. */
static void check_order(struct replay *replay, struct actor *actor, int64_t sent)
{
    for (; actor->late_sender_count; actor->late_sender_count--, actor->late_sender_top--) {
        struct late_sender *late = &actor->late_senders[actor->late_sender_top % LATE_SENDERS_KEPT];
        if (late->sent <= sent)
            return;
        late->wait.pattern = PATTERN_WRONG_ORDER;
        book(replay, &late->wait);
        count_instance(&replay->analysis->statistics, &late->wait);
    }
}

static void receive_departs(struct replay *replay, struct actor *actor, struct operation *receive,
                            struct outcome *outcome)
{
    struct message *message = receive->link;
    struct stamp *sent = message->sent;
    message->is_received = true;
    if (!sent)
        return;
    correct_clock(replay, actor, sent->time);
    check_order(replay, actor, sent->time);
    wait_for(actor, outcome, sent, receive->pattern);
    depend(actor, outcome, sent->time, sent->imagined, transfer_time(replay, message));
    if (message->is_rendezvous)
        depend(actor, outcome, message->posted->time, message->posted->imagined, transfer_time(replay, message));
}

static void message_ends(struct replay *replay, struct actor *actor, struct operation *operation, struct instance *wait)
{
    (void)actor, (void)wait;
    let_go(replay, operation->link);
}

static void probe_departs(struct replay *replay, struct actor *actor, struct operation *probe, struct outcome *outcome)
{
    const struct message *last =
        table_find(&replay->channels, channel_key(probe, probe->peer, actor->process))->pointer;
    struct stamp *sent = last ? last->next->sent : NULL;
    if (!sent || sent->time > actor->exit)
        return;
    wait_for(actor, outcome, sent, probe->pattern);
    depend(actor, outcome, sent->time, sent->imagined, replay->scenarios->latency);
}

static void cancel_arrives(struct replay *replay, struct actor *actor, struct operation *cancel)
{
    release(replay, (void *)table_take(&replay->requests, request_key(actor, REQUEST_UNRESOLVED, cancel->key)));
    struct message *message = (void *)table_take(&replay->requests, request_key(actor, REQUEST_SEND, cancel->key));
    if (message)
        message->is_cancelled = true;
    let_go(replay, message);
}

const struct operation_rules send_rules = {send_arrives, send_is_ready, send_departs, message_ends},
                             receive_rules = {receive_arrives, receive_is_ready, receive_departs, message_ends},
                             probe_rules = {.depart = probe_departs}, cancel_rules = {.arrive = cancel_arrives};

void messages_finish(struct replay *replay)
{
    struct counts *counts = &replay->analysis->counts;
    for (size_t i = 0; i < replay->channels.size; i++) {
        const struct message *last = replay->channels.slots[i].pointer, *each = last;
        while (each) {
            *(each->sent ? &counts->unmatched_sends : &counts->unmatched_receives) += !each->is_cancelled;
            each = each->next == last ? NULL : each->next;
        }
    }
}
