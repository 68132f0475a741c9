#include "formats.h"

#include "alloc.h"
#include "formatting.h"
#include "terminal.h"
#include "walk.h"

#include <inttypes.h>
#include <jansson.h>

/* Viewers take 0 for the idle task, and want thread ids that are unique in the file. */
struct writing {
    FILE *file;
    const struct definitions *definitions;
    bool has_long_names;
    const char **labels; /* by region: its name and category as members of an object */
    def_id last_process;
    const char *ids; /* the location's, likewise */
};

static const char *quoted(const char *text)
{
    json_auto_t *string = json_string(text);
    return keep(json_dumps(string, JSON_ENCODE_ANY));
}

static void put_metadata(const struct writing *writing, const char *kind, const char *name, uint32_t order)
{
    fprintf(writing->file, ",\n{\"ph\":\"M\",%s,\"name\":\"%s_name\",\"args\":{\"name\":%s}}", writing->ids, kind,
            quoted(name));
    fprintf(writing->file, ",\n{\"ph\":\"M\",%s,\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%u}}", writing->ids,
            kind, order);
}

static void begin(void *data, def_id id)
{
    struct writing *writing = data;
    const struct definitions *definitions = writing->definitions;
    const struct location_def *location = location_at(definitions, id);
    const struct process_def *process = process_at(definitions, location->process);
    writing->ids = text_of("\"pid\":%u,\"tid\":%u", location->process + 1,
                           location->thread ? count_of(definitions, KIND_PROCESS) + id + 1 : location->process + 1);
    if (location->process != writing->last_process)
        put_metadata(writing, "process", text_of("Rank %u", process->rank), process->rank);
    writing->last_process = location->process;
    put_metadata(writing, "thread", string_at(definitions, location->name), location->thread);
}

/* Leaves the object open. */
static void put_event(const struct writing *writing, char phase, int64_t time)
{
    fprintf(writing->file, ",\n{\"ph\":\"%c\",%s,\"ts\":%" PRId64 ".%03d", phase, writing->ids, time / 1000,
            (int)(time % 1000));
}

static void enter(void *data, int64_t time, def_id id)
{
    struct writing *writing = data;
    if (!writing->labels[id]) {
        const struct region_def *region = region_at(writing->definitions, id);
        const char *name = string_at(writing->definitions, region->name);
        writing->labels[id] =
            text_of(",\"name\":%s,\"cat\":%s}",
                    quoted(writing->has_long_names ? name : short_name(region_label(writing->definitions, id))),
                    quoted(string_at(writing->definitions, region->paradigm)));
    }
    put_event(writing, 'B', time);
    fputs(writing->labels[id], writing->file);
}

static void leave(void *data, int64_t time, uint64_t copied_bytes)
{
    const struct writing *writing = data;
    put_event(writing, 'E', time);
    if (copied_bytes)
        fprintf(writing->file, ",\"args\":{\"bytes\":%" PRIu64 "}", copied_bytes);
    fputc('}', writing->file);
}

/* A flow's ends bind to the visits that are open there. */
static void message(void *data, int64_t time, const struct message_end *end)
{
    const struct writing *writing = data;
    put_event(writing, end->is_send ? 's' : 'f', time);
    fprintf(writing->file,
            ",\"name\":\"message\",\"cat\":\"mpi\",\"id\":\"0x%" PRIx64
            "\",\"bp\":\"e\",\"args\":{\"%s\":%u,\"tag\":%u,"
            "\"bytes\":%" PRIu64 "}}",
            end->id, end->is_send ? "to" : "from", end->peer, end->tag, end->bytes);
}

/* Perfetto tells flows apart by their category and name too, so the ids need not differ from those of messages. */
static void launch(void *data, int64_t time, const struct launch_end *end)
{
    const struct writing *writing = data;
    put_event(writing, end->is_call ? 's' : 'f', time);
    fprintf(writing->file, ",\"name\":\"launch\",\"cat\":\"gpu\",\"id\":\"0x%" PRIx64 "\",\"bp\":\"e\"}", end->id);
}

void export_perfetto(FILE *file, const char *source, const struct selection *selection, bool has_long_names)
{
    struct trace trace;
    struct problem problem;
    if (!trace_open(&trace, source, &problem))
        give_up("%s", problem.text);
    require_window(&trace, selection);
    trace_add_streams(&trace);
    struct writing writing = {file,           &trace.definitions,
                              has_long_names, LASTING(const char *, count_of(&trace.definitions, KIND_REGION)),
                              NO_ID,          NULL};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"name\":\"version\",\"args\":{\"name\":\"instr " INSTR_VERSION "\"}}",
          file);
    struct walk_result walked =
        walk_trace(&trace, selection, &(struct walker){&writing, begin, enter, leave, message, launch, 0, false});
    fputs("\n]}\n", file);
    if (!walked.selected)
        give_up("%s has none of the ranks that --ranks names", source);
    if (walked.damage)
        print_error(walked.damage);
    trace_close(&trace);
}
