/* A trace as properly nested visits and numbered messages, one location after the other.
 *
 * Only the selected ranks and seconds are seen: a visit that crosses the window's edge is cut there, unless the walker
 * wants it whole. A leave ends all that is open inside it, and the end of a stream ends everything. A process's device
 * streams follow its threads, with their kernels and copies as visits. Times are nanoseconds since the trace began. */
#pragma once

#include "selection.h"
#include "trace.h"

/* Both ends of a message have the same id. */
struct message_end {
    uint64_t id, bytes;
    uint32_t tag, peer; /* a rank */
    bool is_send;
};

/* A call that issues a kernel or a copy, or the start of that on a stream. Both have the same id. */
struct launch_end {
    uint64_t id;
    bool is_call;
};

struct walker {
    void *data;
    void (*begin)(void *data, def_id location);
    void (*enter)(void *data, int64_t time, def_id region);
    void (*leave)(void *data, int64_t time, uint64_t copied_bytes);
    void (*message)(void *data, int64_t time, const struct message_end *end);
    void (*launch)(void *data, int64_t time, const struct launch_end *end);
    uint32_t most_locations; /* 0 is all */
    bool wants_whole_visits; /* with their true times; the trace is then read on until they end */
};

struct walk_result {
    uint32_t selected;  /* locations */
    const char *damage; /* sentences on all that the walk did not see, or NULL */
};

/* Gives up if the selected seconds begin after the trace's end. */
void require_window(const struct trace *trace, const struct selection *selection);

/* After trace_add_streams. */
struct walk_result walk_trace(struct trace *trace, const struct selection *selection, const struct walker *walker);

int64_t trace_nanoseconds(const struct trace *trace, int64_t ticks);
