#include "walk.h"

#include "alloc.h"
#include "device_work.h"
#include "formatting.h"
#include "message_matching.h"
#include "terminal.h"

struct open_visit {
    int64_t start;
    def_id region;
};

struct walk {
    struct trace *trace;
    const struct walker *walker;
    int64_t from, to;
    double all_records, records_done;

    struct message_ids ids;
    struct location_def location;
    ARRAY(struct open_visit) stack;
    size_t entered;        /* how many of them the walker has seen */
    uint32_t *open_visits; /* by region */
    struct omissions omitted;
    struct trace_damage damage;
    uint32_t locations; /* begun so far */

    struct device_work work; /* the process's */
    size_t next_operation;
    uint64_t earlier_operations; /* of other processes */
};

int64_t trace_nanoseconds(const struct trace *trace, int64_t ticks)
{
    return (int64_t)larger(0, smaller(0x1p62, (double)ticks * (1e9 / (double)trace->ticks_per_second)));
}

/* The time that the walker is told. */
static int64_t seen_time(const struct walk *walk, int64_t time)
{
    return walk->walker->wants_whole_visits ? time : time < walk->from ? walk->from : time > walk->to ? walk->to : time;
}

static void pass_entries(struct walk *walk)
{
    for (; walk->entered < walk->stack.count; walk->entered++) {
        const struct open_visit *visit = &walk->stack.items[walk->entered];
        walk->walker->enter(walk->walker->data, seen_time(walk, visit->start), visit->region);
    }
}

static def_id pop(struct walk *walk, int64_t time)
{
    def_id region = walk->stack.items[--walk->stack.count].region;
    walk->open_visits[region]--;
    if (walk->entered > walk->stack.count) {
        walk->entered--;
        walk->walker->leave(walk->walker->data, seen_time(walk, time), 0);
    }
    return region;
}

static void pass_message(struct walk *walk, const struct trace_event *event, int64_t time)
{
    uint64_t id = message_id(&walk->ids, &walk->location, event);
    struct message_end end = {id, event->bytes, event->tag, process_at(&walk->trace->definitions, event->peer)->rank,
                              is_send(event)};
    if (time >= walk->from && walk->stack.count)
        walk->walker->message(walk->walker->data, time, &end);
}

static void take_event(struct walk *walk, const struct trace_event *event, int64_t time)
{
    if (event->type == TRACE_ENTER) {
        PUSH(&walk->stack, (struct open_visit){time, event->region});
        walk->open_visits[event->region]++;
        if (time >= walk->from && time <= walk->to)
            pass_entries(walk);
    } else if (event->type == TRACE_LEAVE) {
        while (walk->stack.count && walk->open_visits[event->region] && pop(walk, time) != event->region)
            continue;
    } else if (is_message_end(event) && time <= walk->to) {
        pass_message(walk, event, time);
    }
}

/* One to one, and so that thinning by the low bits does not keep step with a program's loop. */
static uint64_t mixed(uint64_t number)
{
    number *= HASH_FACTOR;
    return number ^ number >> 32;
}

/* An arrow needs both of its ends in the window. */
static void pass_launch(const struct walk *walk, int64_t time, size_t index, bool is_call)
{
    const struct device_operation *operation = &walk->work.operations.items[index];
    int64_t called = trace_nanoseconds(walk->trace, walk->work.launches.items[operation->launch].time);
    int64_t started = trace_nanoseconds(walk->trace, operation->start);
    if (called >= walk->from && called <= walk->to && started >= walk->from && started <= walk->to)
        walk->walker->launch(walk->walker->data, time,
                             &(struct launch_end){mixed(walk->earlier_operations + index), is_call});
}

static void pass_call(const struct walk *walk, int64_t time, const struct launch *launch)
{
    for (size_t i = launch->operation; i != NO_OPERATION; i = walk->work.operations.items[i].sibling)
        pass_launch(walk, time, i, true);
}

/* Visits must nest, so an operation that overlaps the last one of its stream begins when that ends. */
static void walk_stream(struct walk *walk, def_id stream)
{
    const struct walker *walker = walk->walker;
    int64_t time = seen_time(walk, 0);
    for (; walk->next_operation < walk->work.operations.count; walk->next_operation++) {
        const struct device_operation *operation = &walk->work.operations.items[walk->next_operation];
        if (operation->stream != stream)
            break;
        int64_t start = trace_nanoseconds(walk->trace, operation->start),
                end = trace_nanoseconds(walk->trace, operation->end);
        if (end < walk->from || start > walk->to)
            continue;
        time = start > time ? start : time;
        walker->enter(walker->data, time, operation->region);
        if (operation->is_linked)
            pass_launch(walk, time, walk->next_operation, false);
        time = seen_time(walk, end > time ? end : time);
        walker->leave(walker->data, time, operation->bytes[TO_DEVICE] + operation->bytes[FROM_DEVICE]);
    }
}

static const char *walk_thread(struct walk *walk, def_id location)
{
    struct trace_stream *stream = trace_stream_open(walk->trace, location);
    walk->location = *location_at(&walk->trace->definitions, location);
    if (walk->location.thread == 0) {
        double last_tick = smaller(0x1p62, (double)walk->to / 1e9 * (double)walk->trace->ticks_per_second);
        message_ids_begin(&walk->ids, walk->trace, location, (int64_t)last_tick);
    }
    bool has_reached_window = false, goes_on = true;
    int64_t time = 0;
    uint64_t number = 0;
    size_t launch = first_launch_of(&walk->work, location);
    const struct trace_event *events;
    for (size_t count; goes_on && (count = trace_stream_read(stream, &events));) {
        for (size_t i = 0; i < count && goes_on; i++) {
            time = trace_nanoseconds(walk->trace, events[i].time);
            if (!has_reached_window && time >= walk->from) {
                has_reached_window = true;
                pass_entries(walk);
            }
            take_event(walk, &events[i], time);
            goes_on = time <= walk->to || (walk->walker->wants_whole_visits && walk->entered);
            if (is_launch_at(&walk->work, launch, location, number++))
                pass_call(walk, time, &walk->work.launches.items[launch++]);
        }
        progress_show("Reading the trace",
                      ratio(walk->records_done + (double)trace_stream_state(stream).records, walk->all_records));
    }
    while (walk->stack.count)
        pop(walk, time);
    struct trace_stream_state state = trace_stream_state(stream);
    omissions_add(&walk->omitted, &state.omitted);
    walk->records_done += (double)walk->trace->event_counts[location];
    trace_stream_close(stream);
    return state.damage;
}

static bool has_room(const struct walk *walk)
{
    return walk->locations < walk->walker->most_locations || !walk->walker->most_locations;
}

static void walk_location(struct walk *walk, def_id location)
{
    if (!has_room(walk))
        return;
    walk->locations++;
    walk->walker->begin(walk->walker->data, location);
    if (location < walk->trace->thread_count)
        damage_add(&walk->damage, location, walk_thread(walk, location));
    else
        walk_stream(walk, location);
}

static void walk_process(struct walk *walk, def_id first_thread)
{
    struct trace *trace = walk->trace;
    def_id process = location_at(&trace->definitions, first_thread)->process;
    walk->work = device_operations_read(trace, process, &walk->omitted, &walk->damage);
    device_launches_read(&walk->work, trace, first_thread);
    walk->next_operation = 0;
    for (def_id id = first_thread; id < trace->thread_count && location_at(&trace->definitions, id)->process == process;
         id++)
        walk_location(walk, id);
    for (def_id id = walk->work.first_stream; id < walk->work.end_stream; id++)
        walk_location(walk, id);
    walk->earlier_operations += walk->work.operations.count;
    device_work_free(&walk->work);
}

static bool is_selected(const struct trace *trace, const struct selection *selection, def_id location)
{
    const struct definitions *definitions = &trace->definitions;
    return rank_is_selected(selection, process_at(definitions, location_at(definitions, location)->process)->rank);
}

void require_window(const struct trace *trace, const struct selection *selection)
{
    double seconds = (double)trace_nanoseconds(trace, trace->length) / 1e9;
    if (selection->from > 0 && selection->from >= seconds)
        give_up("--from is beyond the end of the trace, which lasts %s", seconds_text(seconds));
}

struct walk_result walk_trace(struct trace *trace, const struct selection *selection, const struct walker *walker)
{
    const struct definitions *definitions = &trace->definitions;
    struct walk walk = {trace,
                        walker,
                        (int64_t)smaller(0x1p62, selection->from * 1e9),
                        selection->to > 0 ? (int64_t)smaller(0x1p62, selection->to * 1e9) : INT64_MAX,
                        .open_visits = NEW(uint32_t, count_of(definitions, KIND_REGION)),
                        .omitted = trace->omitted};
    struct walk_result result = {0};
    for (def_id id = 0; id < count_of(definitions, KIND_LOCATION); id++)
        if (is_selected(trace, selection, id) &&
            (result.selected++ < walker->most_locations || !walker->most_locations) && id < trace->thread_count)
            walk.all_records += (double)trace->event_counts[id];
    for (def_id id = 0; id < trace->thread_count && has_room(&walk); id++)
        if (!location_at(definitions, id)->thread && is_selected(trace, selection, id))
            walk_process(&walk, id);
    progress_end();
    const char *notes[] = {outdated_text(trace), damage_text(&walk.damage, trace), omissions_text(&walk.omitted)};
    for (size_t i = 0; i < LENGTH(notes); i++)
        if (notes[i])
            result.damage = result.damage ? text_of("%s %s", result.damage, notes[i]) : notes[i];
    message_ids_free(&walk.ids);
    FREE_ALL(walk.stack.items, walk.open_visits);
    return result;
}
