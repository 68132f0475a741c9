#include "source.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { RECORDS_AT_ONCE = 256 };

/* Leaves room for sums of times. */
#define LATEST_TIME (INT64_MAX >> 4)

struct trace_stream {
    ARRAY(struct trace_event) events; /* with room for one event of each record that is yet to come */
    int64_t time;
    uint64_t first_tick;
    references regions;
    struct trace *trace;
    def_id location, context;
    def_id inter_communicator; /* the last one used */
    bool is_in_first_group;
    OTF2_EvtReader *reader;
    uint64_t records_left;
    struct trace_stream_state state;
};

static inline struct trace_event *add(struct trace_stream *stream, enum trace_event_type type, OTF2_TimeStamp tick)
{
    int64_t time = (int64_t)(tick - stream->first_tick);
    if (time > stream->time && time < LATEST_TIME)
        stream->time = time;
    struct trace_event *event = &stream->events.items[stream->events.count++];
    event->time = stream->time;
    event->type = type;
    return event;
}

static OTF2_CallbackCode skip_undefined(struct trace_stream *stream)
{
    stream->state.undefined++;
    return OTF2_CALLBACK_SUCCESS;
}

static inline OTF2_CallbackCode add_visit(struct trace_stream *stream, enum trace_event_type type, OTF2_TimeStamp tick,
                                          def_id region)
{
    if (region == NO_ID)
        return skip_undefined(stream);
    add(stream, type, tick)->region = region;
    return OTF2_CALLBACK_SUCCESS;
}

static def_id peer_process(struct trace_stream *stream, def_id id, uint32_t rank)
{
    const struct trace_communicator *communicator = &stream->trace->communicators.items[id];
    uint32_t first = 0, count = communicator->first_size;
    if (communicator->size != count) {
        if (stream->inter_communicator != id)
            stream->is_in_first_group = trace_member_index(stream->trace, communicator, stream->location) < count;
        stream->inter_communicator = id;
        if (stream->is_in_first_group) {
            first = count;
            count = communicator->size - count;
        }
    }
    def_id peer = communicator->is_self ? stream->location : rank < count ? communicator->members[first + rank] : NO_ID;
    return peer == NO_ID ? NO_ID : stream->trace->source->locations[peer].process;
}

static inline OTF2_CallbackCode add_message(struct trace_stream *stream, enum trace_event_type type,
                                            OTF2_TimeStamp tick, uint32_t rank, OTF2_CommRef reference, uint32_t tag,
                                            uint64_t bytes, uint64_t request)
{
    def_id communicator = referenced(&stream->trace->source->communicators, reference);
    def_id peer = communicator == NO_ID ? NO_ID : peer_process(stream, communicator, rank);
    if (peer == NO_ID)
        return skip_undefined(stream);
    struct trace_event *event = add(stream, type, tick);
    event->communicator = communicator;
    event->peer = peer;
    event->tag = tag;
    event->bytes = bytes;
    event->request = request;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode add_collective(struct trace_stream *stream, enum trace_event_type type, OTF2_TimeStamp tick,
                                        OTF2_CollectiveOp operation, def_id communicator, uint32_t root, uint64_t sent,
                                        uint64_t received, uint64_t request)
{
#define COLLECTIVE_PLUS_ONE(name) [OTF2_COLLECTIVE_OP_##name] = COLLECTIVE_##name + 1,
    static const unsigned char operations[UINT8_MAX + 1] = {INSTR_COLLECTIVES(COLLECTIVE_PLUS_ONE)};
    if (communicator == NO_ID)
        return skip_undefined(stream);
    if (!operations[operation])
        return OTF2_CALLBACK_SUCCESS;
    struct trace_event *event = add(stream, type, tick);
    event->communicator = communicator;
    event->operation = operations[operation] - 1;
    event->root = root;
    event->bytes = sent;
    event->received = received;
    event->request = request;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode add_numbered(struct trace_stream *stream, enum trace_event_type type, OTF2_TimeStamp tick,
                                      uint64_t number, uint32_t order)
{
    struct trace_event *event = add(stream, type, tick);
    event->request = number;
    event->order = order;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode add_in_team(struct trace_stream *stream, enum trace_event_type type, OTF2_TimeStamp tick,
                                     OTF2_CommRef team, uint32_t creator, uint32_t generation)
{
    def_id communicator = referenced(&stream->trace->source->communicators, team);
    if (communicator == NO_ID)
        return skip_undefined(stream);
    struct trace_event *event = add(stream, type, tick);
    event->communicator = communicator;
    event->creator = creator;
    event->generation = generation;
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t depth_of(const struct calling_context *tree, def_id context)
{
    return context == NO_ID ? 0 : tree[context].depth;
}

/* Leaves and enters regions until `target` is the current context. */
static bool move_to(struct trace_stream *stream, OTF2_TimeStamp tick, def_id target)
{
    const struct calling_context *tree = stream->trace->source->context_tree.items;
    def_id from = stream->context, common = target;
    if (!ARRAY_RESERVE(&stream->events,
                       stream->events.count + depth_of(tree, from) + depth_of(tree, target) + RECORDS_AT_ONCE))
        return false;
    while (from != common) {
        if (depth_of(tree, from) < depth_of(tree, common)) {
            common = tree[common].parent;
        } else {
            add_visit(stream, TRACE_LEAVE, tick, tree[from].region);
            from = tree[from].parent;
        }
    }
    for (def_id each = target; each != common; each = tree[each].parent)
        add(stream, TRACE_ENTER, tick);
    struct trace_event *event = stream->events.items + stream->events.count;
    for (def_id each = target; each != common; each = tree[each].parent)
        (--event)->region = tree[each].region;
    stream->context = target;
    return true;
}

static OTF2_CallbackCode add_context(struct trace_stream *stream, enum trace_event_type type, OTF2_TimeStamp tick,
                                     OTF2_CallingContextRef reference)
{
    def_id context = referenced(&stream->trace->source->contexts, reference);
    if (context == NO_ID)
        return skip_undefined(stream);
    def_id parent = stream->trace->source->context_tree.items[context].parent;
    bool moved = (type != TRACE_ENTER || move_to(stream, tick, parent)) && move_to(stream, tick, context) &&
                 (type != TRACE_LEAVE || move_to(stream, tick, parent));
    return moved ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

#define COMMUNICATOR(reference) referenced(&stream->trace->source->communicators, reference)
#define MESSAGE uint32_t rank, OTF2_CommRef reference, uint32_t tag, uint64_t bytes
#define COLLECTIVE OTF2_CollectiveOp operation, OTF2_CommRef reference, uint32_t root, uint64_t sent, uint64_t received
#define LOCK OTF2_Paradigm paradigm, uint32_t lock, uint32_t order
#define TASK OTF2_CommRef team, uint32_t creator, uint32_t generation
#define THREAD OTF2_CommRef contingent, uint64_t sequence
#define SPREAD(...) __VA_ARGS__

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define RECORD(Record, type, function, arguments, ...)                                                      \
    static OTF2_CallbackCode on_##Record(OTF2_LocationRef location, OTF2_TimeStamp tick, uint64_t position, \
                                         void *data, OTF2_AttributeList *attributes, ##__VA_ARGS__)         \
    {                                                                                                       \
        struct trace_stream *stream = data;                                                                 \
        return function(stream, type, tick, SPREAD arguments);                                              \
    }
#include "records.def"
#undef RECORD

OTF2_EvtReaderCallbacks *new_event_callbacks(void)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    if (callbacks) {
#define RECORD(Record, ...) OTF2_EvtReaderCallbacks_Set##Record##Callback(callbacks, on_##Record);
#include "records.def"
    }
    return callbacks;
}

static void location_path(const struct trace_stream *stream, const char *suffix, char path[PATH_MAX])
{
    const char *anchor = stream->trace->anchor;
    snprintf(path, PATH_MAX, "%.*s/%llu%s", (int)(strrchr(anchor, '.') - anchor), anchor,
             (unsigned long long)stream->trace->source->locations[stream->location].reference, suffix);
}

/* They map the location's references to the global ones, and its clock to the common one. A writer may have none. */
static bool read_own_definitions(struct trace_stream *stream, OTF2_LocationRef reference)
{
    OTF2_Reader *reader = stream->trace->source->reader;
    char path[PATH_MAX];
    location_path(stream, ".def", path);
    enum file_state state = file_state(path);
    if (state != FILE_WHOLE)
        return state == FILE_MISSING;
    uint64_t count;
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, reference);
    bool read = definitions && !OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count);
    if (definitions)
        OTF2_Reader_CloseDefReader(reader, definitions);
    return read;
}

static const char *begin_reading(struct trace_stream *stream)
{
    struct trace_source *source = stream->trace->source;
    struct source_location *location = &source->locations[stream->location];
    char path[PATH_MAX];
    location_path(stream, ".evt", path);
    struct stat status;
    enum file_state state = file_state(path);
    if (state == FILE_MISSING || stat(path, &status) != 0)
        return errno == EMFILE ? "cannot be opened within the limit on open files" : "are missing";
    uint64_t most = state == FILE_CUT ? count_whole_events(path, source->chunk_size) : UINT64_MAX;
    most = most < (uint64_t)status.st_size ? most : (uint64_t)status.st_size;
    if (!most)
        return "are cut short";
    OTF2_Reader_SelectLocation(source->reader, location->reference);
    if (!location->has_mappings)
        location->lacks_mappings = !read_own_definitions(stream, location->reference);
    location->has_mappings = true;
    if (location->lacks_mappings)
        return "have damaged definitions";
    stream->reader = OTF2_Reader_GetEvtReader(source->reader, location->reference);
    if (!stream->reader || OTF2_Reader_RegisterEvtCallbacks(source->reader, stream->reader, source->callbacks, stream))
        return "cannot be read";
    stream->records_left = most;
    return state == FILE_CUT ? "are cut short" : NULL;
}

struct trace_stream *trace_stream_open(struct trace *trace, def_id location)
{
    struct trace_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (struct trace_stream){.trace = trace, .location = location, .regions = trace->source->regions};
    stream->first_tick = trace->source->first_tick;
    stream->context = stream->inter_communicator = NO_ID;
    if (!ARRAY_RESERVE(&stream->events, RECORDS_AT_ONCE)) {
        free(stream);
        return NULL;
    }
    stream->state.damage = begin_reading(stream);
    return stream;
}

static void stop_reading(struct trace_stream *stream)
{
    if (stream->reader)
        OTF2_Reader_CloseEvtReader(stream->trace->source->reader, stream->reader);
    stream->reader = NULL;
    stream->records_left = 0;
}

size_t trace_stream_read(struct trace_stream *stream, const struct trace_event **events)
{
    stream->events.count = 0;
    while (stream->records_left && !stream->events.count) {
        uint64_t wanted = stream->records_left < RECORDS_AT_ONCE ? stream->records_left : RECORDS_AT_ONCE, read = 0;
        bool failed = OTF2_EvtReader_ReadEvents(stream->reader, wanted, &read) != OTF2_SUCCESS;
        stream->state.records += read;
        stream->records_left -= read;
        if (!failed && read == wanted && stream->records_left)
            continue;
        if (!stream->state.damage && (failed || stream->state.records < stream->trace->event_counts[stream->location]))
            stream->state.damage = failed ? "are damaged" : "are cut short";
        stop_reading(stream);
    }
    *events = stream->events.items;
    return stream->events.count;
}

struct trace_stream_state trace_stream_state(const struct trace_stream *stream)
{
    return stream->state;
}

void trace_stream_close(struct trace_stream *stream)
{
    if (!stream)
        return;
    stop_reading(stream);
    free(stream->events.items);
    free(stream);
}
