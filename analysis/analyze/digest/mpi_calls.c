/* MPI's events as operations. MPI matches receives in the order of their posting, but a trace names a non-blocking
 * receive's sender only at its completion. So such a start stays unresolved, and holds back the later steps, until its
 * completion has been read. The same goes for non-blocking collectives, and for a probe, which the next receive names.
 */
#include "digest_state.h"

enum { REQUEST_KEY, PROBE_KEY };

enum volume { WHOLE, BLOCK_EACH_ROUND, SHARE_EACH_ROUND };

/* A row of zeros is an operation that does not synchronise. */
static const struct collective_rule {
    bool meets;
    uint8_t shape, pattern;
    bool is_strict; /* if it receives anything */
    bool has_no_data;
    uint8_t volume;
} rules[COLLECTIVE_COUNT] = {
    [COLLECTIVE_BARRIER] = {true, SHAPE_ALL, PATTERN_BARRIER, true, true, WHOLE},
    [COLLECTIVE_BCAST] = {true, SHAPE_FROM_ROOT, PATTERN_LATE_BROADCAST, true, false, BLOCK_EACH_ROUND},
    [COLLECTIVE_SCATTER] = {true, SHAPE_FROM_ROOT, PATTERN_LATE_BROADCAST, true, false, WHOLE},
    [COLLECTIVE_SCATTERV] = {true, SHAPE_FROM_ROOT, PATTERN_LATE_BROADCAST, true, false, WHOLE},
    [COLLECTIVE_GATHER] = {true, SHAPE_TO_ROOT, PATTERN_EARLY_REDUCE, true, false, WHOLE},
    [COLLECTIVE_GATHERV] = {true, SHAPE_TO_ROOT, PATTERN_EARLY_REDUCE, true, false, WHOLE},
    [COLLECTIVE_REDUCE] = {true, SHAPE_TO_ROOT, PATTERN_EARLY_REDUCE, true, false, SHARE_EACH_ROUND},
    [COLLECTIVE_ALLGATHER] = {true, SHAPE_ALL, PATTERN_NXN, true, false, WHOLE},
    [COLLECTIVE_ALLGATHERV] = {true, SHAPE_ALL, PATTERN_NXN, true, false, WHOLE},
    [COLLECTIVE_ALLTOALL] = {true, SHAPE_ALL, PATTERN_NXN, true, false, WHOLE},
    [COLLECTIVE_ALLTOALLV] = {true, SHAPE_ALL, PATTERN_NXN, false, false, WHOLE},
    [COLLECTIVE_ALLTOALLW] = {true, SHAPE_ALL, PATTERN_NXN, false, false, WHOLE},
    [COLLECTIVE_ALLREDUCE] = {true, SHAPE_ALL, PATTERN_NXN, true, false, SHARE_EACH_ROUND},
    [COLLECTIVE_REDUCE_SCATTER] = {true, SHAPE_ALL, PATTERN_NXN, true, false, WHOLE},
    [COLLECTIVE_REDUCE_SCATTER_BLOCK] = {true, SHAPE_ALL, PATTERN_NXN, true, false, WHOLE},
    [COLLECTIVE_SCAN] = {true, SHAPE_PREFIX, PATTERN_EARLY_SCAN, true, false, SHARE_EACH_ROUND},
    [COLLECTIVE_EXSCAN] = {true, SHAPE_PREFIX, PATTERN_EARLY_SCAN, true, false, SHARE_EACH_ROUND},
    [COLLECTIVE_CREATE_HANDLE] = {true, SHAPE_ALL, PATTERN_CREATE, false, true, WHOLE},
    [COLLECTIVE_CREATE_HANDLE_AND_ALLOCATE] = {true, SHAPE_ALL, PATTERN_CREATE, false, true, WHOLE},
};

static enum pattern if_it_waits(const struct digest *digest, enum pattern pattern)
{
    return !digest->is_in_mpi || current_kind(digest).traits & TRAIT_NEVER_WAITS ? PATTERN_NONE : pattern;
}

static struct key unresolved_key(const struct operation *operation)
{
    return (struct key){operation->kind == OPERATION_PROBE ? PROBE_KEY : REQUEST_KEY, operation->key};
}

static struct operation *numbered(struct digest *digest, uintptr_t number)
{
    return number ? &digest->operations.items[number - 1 - digest->operations_gone] : NULL;
}

static void add_unresolved(struct digest *digest, enum operation_kind kind, unsigned flags, uint64_t request)
{
    struct operation *start = add_operation(digest, kind, flags | UNRESOLVED, PATTERN_NONE);
    start->key = request;
    struct operation *lost = numbered(digest, table_put(&digest->unresolved, unresolved_key(start),
                                                        digest->operations_gone + digest->operations.count));
    if (lost)
        *lost = (struct operation){.kind = OPERATION_NONE};
    if (digest->most_unresolved < digest->unresolved.count)
        digest->most_unresolved = digest->unresolved.count;
}

static struct operation *take_unresolved(struct digest *digest, struct key key)
{
    return digest->unresolved.count ? numbered(digest, table_take(&digest->unresolved, key)) : NULL;
}

void give_up_resolving(struct digest *digest, struct operation *operation)
{
    table_take(&digest->unresolved, unresolved_key(operation));
    if (operation->kind == OPERATION_PROBE) {
        *operation = (struct operation){.kind = OPERATION_NONE};
        digest->has_probed = false;
    }
}

static struct operation message(enum operation_kind kind, unsigned flags, enum pattern pattern,
                                const struct trace_event *event)
{
    return (struct operation){kind,           pattern,      flags, event->communicator, {event->peer}, {event->tag},
                              event->request, event->bytes, NULL};
}

static void add_send(struct digest *digest, const struct trace_event *event, unsigned flags)
{
    unsigned traits = current_kind(digest).traits;
    flags |= (traits & TRAIT_BUFFERED ? BUFFERED : 0) | (traits & TRAIT_SYNCHRONOUS ? SYNCHRONOUS : 0);
    PUSH(&digest->operations, message(OPERATION_SEND, flags, if_it_waits(digest, PATTERN_LATE_RECEIVER), event));
}

static void add_receive(struct digest *digest, const struct trace_event *event, unsigned flags)
{
    struct operation *probe = digest->has_probed ? take_unresolved(digest, (struct key){PROBE_KEY, 0}) : NULL;
    if (probe)
        *probe = message(OPERATION_PROBE, DEPARTS, PATTERN_PROBE, event);
    digest->has_probed = false;
    struct operation *start =
        flags & HAS_REQUEST ? take_unresolved(digest, (struct key){REQUEST_KEY, event->request}) : NULL;
    if (start)
        *start = message(OPERATION_RECEIVE, ARRIVES | HAS_REQUEST, PATTERN_NONE, event);
    PUSH(&digest->operations, message(OPERATION_RECEIVE, flags, if_it_waits(digest, PATTERN_LATE_SENDER), event));
}

static unsigned part_in(const struct collective_rule *rule, const struct trace_event *event, bool is_root)
{
    unsigned gives = event->bytes || rule->has_no_data ? GIVES : 0;
    unsigned needs = NEEDS | (rule->is_strict && (event->received || rule->has_no_data) ? STRICT : 0);
    if (rule->shape == SHAPE_ALL || rule->shape == SHAPE_PREFIX)
        return gives | needs;
    if (event->root == ROOT_THIS_GROUP)
        return 0;
    return rule->shape == SHAPE_FROM_ROOT ? (is_root ? GIVES : needs) : (is_root ? needs : gives);
}

static struct operation meeting(struct digest *digest, const struct trace_event *event)
{
    const struct trace_communicator *group = &digest->program->trace.communicators.items[event->communicator];
    bool frees_window = group->is_window && !rules[event->operation].meets;
    const struct collective_rule *rule = &rules[frees_window ? COLLECTIVE_CREATE_HANDLE : event->operation];
    struct operation meeting = {OPERATION_MEET, rule->pattern, 0, event->communicator, .key = event->request};
    meeting.member = member_index(digest, event->communicator);
    if (!rule->meets || meeting.member == NO_ID)
        return (struct operation){.kind = OPERATION_NONE};
    bool is_root = event->root == ROOT_SELF || (group->size == group->first_size && event->root == meeting.member);
    meeting.flags = part_in(rule, event, is_root);
    if (group->is_window && rule->pattern == PATTERN_BARRIER) {
        meeting.pattern = PATTERN_FENCE;
        meeting.flags &= ~STRICT;
    }
    meeting.shape = rule->shape;
    meeting.rounds = 32 - __builtin_clz(group->size - 1);
    uint32_t senders = rule->volume != SHARE_EACH_ROUND ? 1
                       : rule->shape == SHAPE_PREFIX    ? meeting.member + 1
                                                        : group->size;
    meeting.bytes = rule->volume == WHOLE ? event->received : event->received / senders * meeting.rounds;
    return meeting;
}

static void complete_collective(struct digest *digest, const struct trace_event *event)
{
    struct operation *start = take_unresolved(digest, (struct key){REQUEST_KEY, event->request});
    struct operation completion = meeting(digest, event);
    if (start && start->kind == OPERATION_NONE) {
        *start = (struct operation){.kind = OPERATION_NONE};
        return;
    }
    if (start) {
        *start = completion;
        start->flags |= ARRIVES | HAS_REQUEST;
    }
    completion.flags |= DEPARTS | HAS_REQUEST | (start ? 0 : ARRIVES);
    completion.pattern = if_it_waits(digest, completion.pattern);
    PUSH(&digest->operations, completion);
}

static void cancel(struct digest *digest, uint64_t request)
{
    struct operation *start = take_unresolved(digest, (struct key){REQUEST_KEY, request});
    if (start)
        *start = (struct operation){.kind = OPERATION_NONE};
    else
        add_operation(digest, OPERATION_CANCEL, ARRIVES, PATTERN_NONE)->key = request;
}

static void add_event(struct digest *digest, const struct trace_event *event)
{
    switch (event->type) {
    case TRACE_SEND:
        add_send(digest, event, ARRIVES | DEPARTS);
        break;
    case TRACE_SEND_START:
        add_send(digest, event, ARRIVES | HAS_REQUEST);
        break;
    case TRACE_SEND_COMPLETE:
        add_operation(digest, OPERATION_SEND, DEPARTS | HAS_REQUEST, if_it_waits(digest, PATTERN_LATE_RECEIVER))->key =
            event->request;
        break;
    case TRACE_RECEIVE:
        add_receive(digest, event, ARRIVES | DEPARTS);
        break;
    case TRACE_RECEIVE_START:
        add_unresolved(digest, OPERATION_RECEIVE, ARRIVES | HAS_REQUEST, event->request);
        break;
    case TRACE_RECEIVE_COMPLETE:
        add_receive(digest, event, DEPARTS | HAS_REQUEST);
        break;
    case TRACE_CANCELLED:
        cancel(digest, event->request);
        break;
    case TRACE_COLLECTIVE:
        PUSH(&digest->operations, meeting(digest, event));
        digest->operations.items[digest->operations.count - 1].flags |= ARRIVES | DEPARTS;
        break;
    case TRACE_COLLECTIVE_START:
        add_unresolved(digest, current_kind(digest).traits & TRAIT_NEIGHBOURS ? OPERATION_NONE : OPERATION_MEET,
                       ARRIVES | HAS_REQUEST, event->request);
        break;
    default:
        complete_collective(digest, event);
    }
}

void digest_mpi_event(struct digest *digest, const struct trace_event *event)
{
    if (event->type == TRACE_COLLECTIVE &&
        current_kind(digest).traits & (TRAIT_INIT | TRAIT_FINALIZE | TRAIT_NEIGHBOURS))
        return;
    add_event(digest, event);
    if (!digest->is_in_mpi) {
        work_until(digest, event->time);
        end_step(digest, event->time, STEP_IN_ORDER);
    }
}

void leave_mpi_call(struct digest *digest)
{
    struct region_kind kind = current_kind(digest);
    if (kind.traits & TRAIT_PROBES) {
        add_unresolved(digest, OPERATION_PROBE, DEPARTS, 0);
        digest->has_probed = true;
        return;
    }
    struct operation *meeting = add_operation(digest, OPERATION_MEET, ARRIVES | DEPARTS | GIVES | NEEDS, kind.pattern);
    meeting->communicator = digest->program->world;
    meeting->member = process_of(digest->program, digest->location);
    meeting->shape = SHAPE_ALL;
}
