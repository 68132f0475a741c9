#include "message_order.h"

#include "store.h"

struct posting {
    struct key channel;
    int64_t time;
    size_t index; /* in the order of reading */
};

typedef ARRAY(struct posting) postings;

/* What one process's sends, or its receives, have in common if MPI keeps them in order. */
static struct key channel_of(const struct trace_event *event)
{
    return (struct key){pair(event->communicator, event->tag), pair(is_send(event), event->peer)};
}

/* How often the channel has been asked for before. */
static uint64_t next_in_channel(struct hash_table *counts, struct key channel)
{
    struct slot *slot = table_find(counts, channel);
    return table_fill(counts, slot, channel, slot->number + 1);
}

static bool has_messages(struct trace *trace, def_id location, int64_t last_tick)
{
    struct trace_stream *stream = trace_stream_open(trace, location);
    require_memory(stream);
    bool is_found = false;
    const struct trace_event *events;
    for (size_t count; !is_found && (count = trace_stream_read(stream, &events)) && events->time <= last_tick;)
        for (size_t i = 0; i < count; i++)
            is_found |= is_message_end(&events[i]);
    trace_stream_close(stream);
    return is_found;
}

/* A receive was posted at the start of its request, or else of its call. */
static void add_postings(postings *all, struct trace *trace, def_id location)
{
    struct trace_stream *stream = trace_stream_open(trace, location);
    require_memory(stream);
    struct hash_table starts = {0}; /* requests, to one more than their time */
    int64_t entered = 0;
    const struct trace_event *events;
    for (size_t count; (count = trace_stream_read(stream, &events));) {
        for (const struct trace_event *event = events; event < events + count; event++) {
            if (event->type == TRACE_ENTER) {
                entered = event->time;
            } else if (event->type == TRACE_RECEIVE_START) {
                table_put(&starts, (struct key){0, event->request}, (uintptr_t)event->time + 1);
            } else if (is_message_end(event)) {
                uintptr_t start =
                    event->type == TRACE_RECEIVE_COMPLETE ? table_take(&starts, (struct key){0, event->request}) : 0;
                int64_t time = is_send(event) ? event->time : start ? (int64_t)start - 1 : entered;
                PUSH(all, (struct posting){channel_of(event), time, all->count});
            }
        }
    }
    free(starts.slots);
    trace_stream_close(stream);
}

static int by_time(const void *left, const void *right)
{
    const struct posting *first = left, *second = right;
    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (first->index > second->index) - (first->index < second->index);
}

static uint64_t *new_numbers(postings *all)
{
    uint64_t *numbers = NEW(uint64_t, all->count);
    struct hash_table counts = {0};
    if (all->items)
        qsort(all->items, all->count, sizeof *all->items, by_time);
    for (size_t i = 0; all->items && i < all->count; i++)
        numbers[all->items[i].index] = next_in_channel(&counts, all->items[i].channel);
    free(counts.slots);
    return numbers;
}

struct message_order message_order_read(struct trace *trace, def_id first_location, int64_t last_tick)
{
    const struct definitions *definitions = &trace->definitions;
    struct message_order order = {0};
    bool uses_mpi = false, is_shared = false;
    for (size_t i = 0; i < trace->communicators.count && !uses_mpi; i++)
        uses_mpi = trace->communicators.items[i].is_mpi;
    def_id end = first_location + 1;
    for (; uses_mpi && end < count_of(definitions, KIND_LOCATION) && location_at(definitions, end)->thread; end++)
        is_shared = is_shared || has_messages(trace, end, last_tick);
    if (!is_shared)
        return order;
    postings all = {0};
    order.next = NEW(size_t, end - first_location);
    for (def_id location = first_location; location < end; location++) {
        order.next[location - first_location] = all.count;
        add_postings(&all, trace, location);
    }
    order.numbers = new_numbers(&all);
    order.count = all.count;
    free(all.items);
    return order;
}

void message_order_free(struct message_order *order)
{
    FREE_ALL(order->counts.slots, order->next, order->numbers);
}

uint64_t message_number(struct message_order *order, uint32_t thread, const struct trace_event *end)
{
    if (order->next && order->next[thread] < order->count)
        return order->numbers[order->next[thread]++];
    return next_in_channel(&order->counts, channel_of(end));
}
