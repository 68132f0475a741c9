/* The starts of loops. libomp skips GCC's unsigned loops that count down, and ignores the chunk size of static ordered
 * ones. */
#include "loops.h"

static int32_t with_chunk(enum schedule schedule, bool has_chunk)
{
    if ((schedule == RUNTIME || schedule == RUNTIME + ORDERED) && is_auto_at_run_time())
        return (int32_t)schedule - RUNTIME + STATIC;
    return (int32_t)schedule - (has_chunk && (schedule == STATIC || schedule == STATIC + ORDERED));
}

/* 0 unless the schedule is dynamic. */
static word dynamic_chunk(enum schedule schedule, word chunk)
{
    return schedule == RUNTIME ? dynamic_chunk_at_run_time() : schedule != DYNAMIC ? 0 : chunk ? chunk : 1;
}

static bool start_unsigned(enum schedule schedule, bool up, word from, word to, word step, word chunk, word *first,
                           word *end)
{
    if (deal_begin(unsigned_loop(up, from, to, step, dynamic_chunk(schedule, chunk))))
        return GOMP_loop_ull_dynamic_next(first, end);
    if (up ? from >= to : from <= to)
        return false;
    /* libomp's steps are signed. One too long for that ends the loop after its first iteration. */
    if (up != ((long)step > 0)) {
        step = up ? 1 : -1;
        to = from + step;
    }
    ORIGINAL(__kmpc_dispatch_init_8u)
    (&nowhere, thread_in_libomp(), with_chunk(schedule, chunk), from, up ? to - 1 : to + 1, (long)step, (long)chunk);
    return ORIGINAL(GOMP_loop_ull_dynamic_next)(first, end);
}

#define CHUNKED(version, name, schedule)                                                                   \
    ENTRY(version, bool, name, bool up, word from, word to, word step, word chunk, word *first, word *end) \
    {                                                                                                      \
        return start_unsigned(schedule, up, from, to, step, chunk, first, end);                            \
    }
#define AT_RUN_TIME(version, name, schedule)                                                   \
    ENTRY(version, bool, name, bool up, word from, word to, word step, word *first, word *end) \
    {                                                                                          \
        return start_unsigned(schedule, up, from, to, step, 0, first, end);                    \
    }

CHUNKED("GOMP_2.0", GOMP_loop_ull_static_start, STATIC)
CHUNKED("GOMP_2.0", GOMP_loop_ull_dynamic_start, DYNAMIC)
CHUNKED("GOMP_2.0", GOMP_loop_ull_guided_start, GUIDED)
CHUNKED("GOMP_4.5", GOMP_loop_ull_nonmonotonic_dynamic_start, DYNAMIC)
CHUNKED("GOMP_4.5", GOMP_loop_ull_nonmonotonic_guided_start, GUIDED)
CHUNKED("GOMP_2.0", GOMP_loop_ull_ordered_static_start, ORDERED + STATIC)
CHUNKED("GOMP_2.0", GOMP_loop_ull_ordered_dynamic_start, ORDERED + DYNAMIC)
CHUNKED("GOMP_2.0", GOMP_loop_ull_ordered_guided_start, ORDERED + GUIDED)
AT_RUN_TIME("GOMP_2.0", GOMP_loop_ull_runtime_start, RUNTIME)
AT_RUN_TIME("GOMP_5.0", GOMP_loop_ull_nonmonotonic_runtime_start, RUNTIME)
AT_RUN_TIME("GOMP_5.0", GOMP_loop_ull_maybe_nonmonotonic_runtime_start, RUNTIME)
AT_RUN_TIME("GOMP_2.0", GOMP_loop_ull_ordered_runtime_start, ORDERED + RUNTIME)

static void begin_signed(enum schedule schedule, long from, long to, long step, long chunk)
{
    ORIGINAL(__kmpc_dispatch_init_8)
    (&nowhere, thread_in_libomp(), with_chunk(schedule, chunk), from, step > 0 ? to - 1 : to + 1, step, chunk);
}

void static_loop_begin(const struct loop *loop)
{
    begin_signed(STATIC, (long)loop->from, (long)loop->to, (long)loop->step, (long)loop->chunk);
}

bool signed_loop_start(enum schedule schedule, long from, long to, long step, long chunk, word *first, word *end)
{
    if (deal_begin(signed_loop(from, to, step, dynamic_chunk(schedule, chunk))))
        return GOMP_loop_dynamic_next(first, end);
    if (step > 0 ? from >= to : from <= to)
        return false;
    begin_signed(schedule, from, to, step, chunk);
    return ORIGINAL(GOMP_loop_dynamic_next)(first, end);
}

#define SIGNED_CHUNKED(version, name, schedule)                                                   \
    ENTRY(version, bool, name, long from, long to, long step, long chunk, word *first, word *end) \
    {                                                                                             \
        return signed_loop_start(schedule, from, to, step, chunk, first, end);                    \
    }
#define SIGNED_AT_RUN_TIME(version, name, schedule)                                   \
    ENTRY(version, bool, name, long from, long to, long step, word *first, word *end) \
    {                                                                                 \
        return signed_loop_start(schedule, from, to, step, 0, first, end);            \
    }

SIGNED_CHUNKED("GOMP_1.0", GOMP_loop_dynamic_start, DYNAMIC)
SIGNED_CHUNKED("GOMP_4.5", GOMP_loop_nonmonotonic_dynamic_start, DYNAMIC)
SIGNED_CHUNKED("GOMP_1.0", GOMP_loop_ordered_static_start, ORDERED + STATIC)
SIGNED_AT_RUN_TIME("GOMP_1.0", GOMP_loop_runtime_start, RUNTIME)
SIGNED_AT_RUN_TIME("GOMP_5.0", GOMP_loop_nonmonotonic_runtime_start, RUNTIME)
SIGNED_AT_RUN_TIME("GOMP_5.0", GOMP_loop_maybe_nonmonotonic_runtime_start, RUNTIME)
SIGNED_AT_RUN_TIME("GOMP_1.0", GOMP_loop_ordered_runtime_start, ORDERED + RUNTIME)

/* The general forms, which take task reductions and shared memory */

#define GENERAL(name, unsigned_name, order)                                                                            \
    ENTRY("GOMP_5.0", bool, name, long from, long to, long step, long kind, long chunk, word *first, word *end,        \
          word reductions, void **memory)                                                                              \
    {                                                                                                                  \
        work_prepare(reductions, memory);                                                                              \
        return !first || signed_loop_start(order + schedule_of(kind), from, to, step, chunk, first, end);              \
    }                                                                                                                  \
    ENTRY("GOMP_5.0", bool, unsigned_name, bool up, word from, word to, word step, long kind, word chunk, word *first, \
          word *end, word reductions, void **memory)                                                                   \
    {                                                                                                                  \
        work_prepare(reductions, memory);                                                                              \
        return !first || start_unsigned(order + schedule_of(kind), up, from, to, step, chunk, first, end);             \
    }

GENERAL(GOMP_loop_start, GOMP_loop_ull_start, 0)
GENERAL(GOMP_loop_ordered_start, GOMP_loop_ull_ordered_start, ORDERED)

ENTRY("GOMP_5.0", word, GOMP_sections2_start, word count, word reductions, void **memory)
{
    work_prepare(0, memory);
    return ORIGINAL(GOMP_sections2_start)(count, reductions, NULL);
}
