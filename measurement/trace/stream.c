#include "trace/stream.h"

#include "arena.h"
#include "files.h"
#include "job/directory.h"
#include "job/identity.h"
#include "location.h"
#include "settings.h"

#include <string.h>
#include <unistd.h>

/* Small enough to stay in the cache from one spill to the next. */
enum { LARGEST_CHUNK = 256 << 10, CHUNKS_IN_MEMORY_CAP = 32, LOCK_TRIES = 1000 };

static bool all_have_ended;

void streams_end(void)
{
    poke(all_have_ended, true);
}

bool instr_tracing(void)
{
    return settings.tracing;
}

/* The file is opened each time: thousands of threads must not use up the program's descriptors. */
static bool write_chunk(const struct stream *stream, uint32_t thread, size_t size)
{
    char path[PATH_MAX];
    if (!size)
        return true;
    int file =
        directory_path(path, FILE_EVENTS, job.rank, thread) ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file < 0)
        return false;
    bool written = file_write_at(file, stream->chunk, size, (off_t)stream->spilled);
    return close(file) == 0 && written;
}

static size_t bytes_in_chunk(const struct stream *stream)
{
    return (uintptr_t)acquire(stream->next) - (uintptr_t)stream->chunk;
}

uint64_t stream_save(struct stream *stream, uint32_t thread)
{
    /* The holder may be the very thread that a signal interrupted. */
    for (int tries = 0; !lock_try(&stream->lock); tries++) {
        if (tries == LOCK_TRIES)
            return peek(stream->spilled);
        usleep(100);
    }
    size_t size = bytes_in_chunk(stream);
    uint64_t saved = stream->spilled + (!peek(all_have_ended) && write_chunk(stream, thread, size) ? size : 0);
    lock_release(&stream->lock);
    return saved;
}

static bool take_chunk(struct stream *stream)
{
    size_t size = settings.memory / CHUNKS_IN_MEMORY_CAP;
    size = size < LARGEST_CHUNK ? size : LARGEST_CHUNK;
    stream->chunk = arena_allocate_lines(size);
    if (stream->chunk)
        stream->end = stream->chunk + size / sizeof *stream->chunk;
    return stream->chunk;
}

static bool spill(struct stream *stream, uint32_t thread)
{
    size_t size = bytes_in_chunk(stream);
    if (!write_chunk(stream, thread, size)) {
        instr_warn("cannot write the trace to '%s': %s. It ends here, while the profile goes on.", directory_name(),
                   strerrordesc_np(errno));
        return false;
    }
    poke(stream->spilled, stream->spilled + size);
    return true;
}

__attribute__((cold, noinline)) static bool make_room(struct stream *stream)
{
    const struct location *self = (const void *)((char *)stream - offsetof(struct location, stream));
    struct guard guard;
    if (stream->has_ended || !guard_begin(&guard))
        return false;
    lock_take(&stream->lock);
    stream->has_ended = peek(all_have_ended) || !(stream->chunk ? spill(stream, self->id) : take_chunk(stream));
    publish(stream->next, stream->chunk);
    if (stream->has_ended)
        stream->end = stream->chunk;
    lock_release(&stream->lock);
    guard_end(&guard);
    return !stream->has_ended;
}

void stream_append(struct stream *stream, enum event event, uint64_t time, const uint64_t *fields, size_t count)
{
    if (unlikely((uintptr_t)stream->end - (uintptr_t)stream->next < RAW_LONGEST) && !make_room(stream))
        return;
    uint32_t *next = raw_write(stream->next, event, time, time - stream->time, fields, count);
    stream->time = time;
    publish(stream->next, next);
}

void stream_enter_slow(struct stream *stream, uint64_t region, uint64_t time)
{
    stream_append(stream, EVENT_ENTER, time, &region, 1);
}

void stream_leave_slow(struct stream *stream, uint64_t time)
{
    stream_append(stream, EVENT_LEAVE, time, NULL, 0);
}

__attribute__((flatten)) void instr_trace(enum event event, uint64_t time, const uint64_t *fields, size_t count)
{
    struct location *self = settings.tracing ? location_self() : NULL;
    if (self)
        stream_append(&self->stream, event, time, fields, count);
}

void instr_trace_mark(void)
{
    struct location *self = current_location;
    struct stream *stream = &self->stream;
    if (self->top)
        stream->mark = (struct mark){stream->next, stream->time, stream->spilled, self->top};
}

void instr_trace_rewind(void)
{
    struct location *self = current_location;
    struct stream *stream = &self->stream;
    const struct mark *mark = &stream->mark;
    if (!mark->next || mark->top != self->top || mark->spilled != stream->spilled || stream->has_ended)
        return;
    stream->time = mark->time;
    publish(stream->next, mark->next);
}
