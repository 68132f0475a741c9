/* Work-sharing loops. */
#pragma once

#include "stand_in.h"

/* libomp's numbers. */
enum schedule { STATIC_CHUNKED = 33, STATIC, DYNAMIC, GUIDED, RUNTIME, ORDERED = 32 /* added to the others */ };

/* From the number that GCC passes to the general forms. */
static inline enum schedule schedule_of(long kind)
{
    static const enum schedule schedules[8] = {RUNTIME, STATIC, DYNAMIC, GUIDED, RUNTIME};
    return schedules[kind & 7];
}

/* dealing.c */

enum { LOOPS_AHEAD = 8 };

/* What a team shares for dynamic loops. It starts zeroed. */
struct dealer {
    struct deck {
        _Alignas(64) _Atomic word next_chunk;
        atomic_uint finished, round;
    } decks[LOOPS_AHEAD];
};

/* A loop whose variable goes from `from` by `step` in `iterations` steps and stops before `to`, all modulo 2^64. */
struct loop {
    word from, to, step, iterations, chunk;
};

/* A thread's part in its team. */
struct hand {
    struct hand *outer;
    struct dealer *dealer;
    int level;
    unsigned team_size, loops_begun;
    struct deck *deck; /* of the loop that it is in, or NULL */
    struct loop loop;
    word chunks;
};

/* Between these two, the calling thread is a member of the team that `dealer` serves. */
void hand_begin(struct hand *hand, struct dealer *dealer);
void hand_end(const struct hand *hand);

/* False if the loop is left to libomp. */
bool deal_begin(struct loop loop);

/* The chunk size if the schedule that applies at run time is dynamic, else 0. */
word dynamic_chunk_at_run_time(void);

/* Whether that schedule is "auto", which is static to libgomp and guided to libomp. */
bool is_auto_at_run_time(void);

static inline struct loop loop_between(bool up, bool is_empty, word from, word to, word step, word chunk)
{
    word distance = up ? to - from : from - to, stride = up ? step : -step;
    return (struct loop){from, to, step, is_empty || !stride ? 0 : (distance - 1) / stride + 1, chunk};
}

static inline struct loop signed_loop(long from, long to, long step, word chunk)
{
    return loop_between(step > 0, step > 0 ? from >= to : from <= to, from, to, step, chunk);
}

static inline struct loop unsigned_loop(bool up, word from, word to, word step, word chunk)
{
    return loop_between(up, up ? from >= to : from <= to, from, to, step, chunk);
}

/* loops.c */

/* Begins a signed loop in libomp, without taking its first chunk. */
void static_loop_begin(const struct loop *loop);

/* Begins a loop and takes its first chunk. False if the caller gets none. */
bool signed_loop_start(enum schedule schedule, long from, long to, long step, long chunk, word *first, word *end);

/* team_memory.c */

/* Every member calls this. The memory is zeroed, and lasts until the last has ended the construct. */
void *share_memory(size_t size);

/* What the calling thread shared last. */
void *shared_memory(void);

/* For the general forms, with either argument optional. `memory` holds the size, and gets the address. */
void work_prepare(word reductions, void **memory);
