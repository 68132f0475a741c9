/* A thread's raw events, in the format of raw_events.h. They collect in one chunk, which goes to the thread's file in
 * the experiment directory whenever it is full. Only the owner appends. */
#pragma once

#include "raw_events.h"
#include "shared.h"

/* Starts zeroed, hence full: the first event takes the slow path with no test of its own. */
struct stream {
    uint32_t *next, *end;
    uint64_t time; /* of the last event */
    uint32_t *chunk;
    uint64_t spilled; /* bytes in the file before the chunk */
    struct lock lock; /* against a snapshot, while the chunk is emptied */
    bool has_ended;
    struct mark {
        uint32_t *next;
        uint64_t time, spilled;
        const struct node *top;
    } mark;
};

/* Any event of the calling thread, in the long form. Keeps errno. */
void stream_append(struct stream *stream, enum event event, uint64_t time, const uint64_t *fields, size_t count);
void stream_enter_slow(struct stream *stream, uint64_t region, uint64_t time);
void stream_leave_slow(struct stream *stream, uint64_t time);

static inline void stream_put(struct stream *stream, uint32_t word, uint64_t time)
{
    uint32_t *next = stream->next;
    *next = word;
    stream->time = time;
    publish(stream->next, next + 1);
}

static inline void stream_enter(struct stream *stream, uint32_t region, uint64_t time)
{
    uint64_t delay = time - stream->time;
    if (unlikely(stream->next == stream->end || !raw_enter_fits(region, delay)))
        stream_enter_slow(stream, region, time);
    else
        stream_put(stream, raw_enter(region, delay), time);
}

static inline void stream_leave(struct stream *stream, uint64_t time)
{
    uint64_t delay = time - stream->time;
    if (unlikely(stream->next == stream->end || !raw_leave_fits(delay)))
        stream_leave_slow(stream, time);
    else
        stream_put(stream, raw_leave(delay), time);
}

/* Brings the file of `thread` up to date, from any thread or a signal handler. Gives the bytes that are safely in it.
 */
uint64_t stream_save(struct stream *stream, uint32_t thread);

/* No thread's file grows after this: the trace has been written. */
void streams_end(void);
