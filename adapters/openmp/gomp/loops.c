/* Work-sharing that libomp gets wrong for GCC's code: it skips unsigned loops that count down, ignores the chunk size
 * of static ordered loops, and ends the program at a construct that needs memory for the team, as scans do,
 * and at many doacross loops. */
#include "stand_in.h"

#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>

typedef unsigned long long ull;

/* libomp's own interface. */
void __kmpc_dispatch_init_8(const struct source_place *place, int32_t thread, int32_t schedule, long first, long last,
                            long step, long chunk);
void __kmpc_dispatch_init_8u(const struct source_place *place, int32_t thread, int32_t schedule, ull first, ull last,
                             long step, long chunk);
enum schedule { STATIC_CHUNKED = 33, STATIC, DYNAMIC, GUIDED, RUNTIME, ORDERED = 32 /* added to the others */ };

bool GOMP_loop_dynamic_next(long *first, long *end);
bool GOMP_loop_ull_dynamic_next(ull *first, ull *end);
bool GOMP_barrier_cancel(void);
void *GOMP_single_copy_start(void);
void GOMP_single_copy_end(void *data);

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

static bool start_unsigned(enum schedule schedule, bool up, ull from, ull to, ull step, ull chunk, ull *first, ull *end)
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
    (&nowhere, thread_in_libomp(), with_chunk(schedule, chunk), from, up ? to - 1 : to + 1,
     (long)step, (long)chunk);
    return ORIGINAL(GOMP_loop_ull_dynamic_next)(first, end);
}

#define CHUNKED(version, name, schedule)                                                             \
    ENTRY(version, bool, name, bool up, ull from, ull to, ull step, ull chunk, ull *first, ull *end) \
    {                                                                                                \
        return start_unsigned(schedule, up, from, to, step, chunk, first, end);                      \
    }
#define AT_RUN_TIME(version, name, schedule)                                              \
    ENTRY(version, bool, name, bool up, ull from, ull to, ull step, ull *first, ull *end) \
    {                                                                                     \
        return start_unsigned(schedule, up, from, to, step, 0, first, end);               \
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
    (&nowhere, thread_in_libomp(), with_chunk(schedule, chunk), from,
     step > 0 ? to - 1 : to + 1, step, chunk);
}

void static_loop_begin(const struct loop *loop)
{
    begin_signed(STATIC, (long)loop->from, (long)loop->to, (long)loop->step, (long)loop->chunk);
}

static bool start_signed(enum schedule schedule, long from, long to, long step, long chunk, long *first, long *end)
{
    if (deal_begin(signed_loop(from, to, step, dynamic_chunk(schedule, chunk))))
        return GOMP_loop_dynamic_next(first, end);
    if (step > 0 ? from >= to : from <= to)
        return false;
    begin_signed(schedule, from, to, step, chunk);
    return ORIGINAL(GOMP_loop_dynamic_next)(first, end);
}

#define SIGNED_CHUNKED(version, name, schedule)                                                   \
    ENTRY(version, bool, name, long from, long to, long step, long chunk, long *first, long *end) \
    {                                                                                             \
        return start_signed(schedule, from, to, step, chunk, first, end);                         \
    }
#define SIGNED_AT_RUN_TIME(version, name, schedule)                                   \
    ENTRY(version, bool, name, long from, long to, long step, long *first, long *end) \
    {                                                                                 \
        return start_signed(schedule, from, to, step, 0, first, end);                 \
    }

SIGNED_CHUNKED("GOMP_1.0", GOMP_loop_dynamic_start, DYNAMIC)
SIGNED_CHUNKED("GOMP_4.5", GOMP_loop_nonmonotonic_dynamic_start, DYNAMIC)
SIGNED_CHUNKED("GOMP_1.0", GOMP_loop_ordered_static_start, ORDERED + STATIC)
SIGNED_AT_RUN_TIME("GOMP_1.0", GOMP_loop_runtime_start, RUNTIME)
SIGNED_AT_RUN_TIME("GOMP_5.0", GOMP_loop_nonmonotonic_runtime_start, RUNTIME)
SIGNED_AT_RUN_TIME("GOMP_5.0", GOMP_loop_maybe_nonmonotonic_runtime_start, RUNTIME)
SIGNED_AT_RUN_TIME("GOMP_1.0", GOMP_loop_ordered_runtime_start, ORDERED + RUNTIME)

/* Memory that a team shares until its last member has ended the construct */

struct block {
    atomic_int users;
    _Alignas(16) char bytes[];
};

static INSTR_THREAD_LOCAL struct share {
    struct share *outer; /* that of an enclosing team */
    struct block *block;
    int level;
} * shares;

/* Zeroed. */
static void *share_memory(size_t size)
{
    struct block *block = ORIGINAL(GOMP_single_copy_start)();
    if (!block) {
        block = allocate_or_exit(sizeof *block + size);
        block->users = LIBOMP_QUERY(omp_get_num_threads);
        ORIGINAL(GOMP_single_copy_end)(block);
    }
    struct share *share = allocate_or_exit(sizeof *share);
    *share = (struct share){shares, block, LIBOMP_QUERY(omp_get_level)};
    shares = share;
    return block->bytes;
}

static void end_sharing(void)
{
    while (unlikely(shares) && shares->level >= LIBOMP_QUERY(omp_get_level)) {
        struct share *share = shares;
        shares = share->outer;
        if (--share->block->users == 0)
            free(share->block);
        free(share);
    }
}

#define END(version, name)           \
    ENTRY(version, word, name, void) \
    {                                \
        end_sharing();               \
        return ORIGINAL(name)();     \
    }

END("GOMP_1.0", GOMP_loop_end)
END("GOMP_1.0", GOMP_loop_end_nowait)
END("GOMP_1.0", GOMP_sections_end)
END("GOMP_1.0", GOMP_sections_end_nowait)

#define END_OR_CANCEL(name)             \
    ENTRY("GOMP_4.0", bool, name, void) \
    {                                   \
        end_sharing();                  \
        return GOMP_barrier_cancel();   \
    }

END_OR_CANCEL(GOMP_loop_end_cancel)
END_OR_CANCEL(GOMP_sections_end_cancel)

/* The general forms, which take task reductions and shared memory */

bool GOMP_loop_start(long from, long to, long step, long kind, long chunk, long *first, long *end, word reductions,
                     void **memory);

/* `memory` holds the size, and gets the address. */
static void prepare(word reductions, void **memory)
{
    if (reductions)
        ORIGINAL(GOMP_loop_start)(0, 1, 1, 0, 0, NULL, NULL, reductions, NULL);
    if (memory)
        *memory = share_memory((size_t)*memory);
}

static enum schedule schedule_of(long kind)
{
    static const enum schedule schedules[8] = {RUNTIME, STATIC, DYNAMIC, GUIDED, RUNTIME};
    return schedules[kind & 7];
}

#define GENERAL(name, unsigned_name, order)                                                                       \
    ENTRY("GOMP_5.0", bool, name, long from, long to, long step, long kind, long chunk, long *first, long *end,   \
          word reductions, void **memory)                                                                         \
    {                                                                                                             \
        prepare(reductions, memory);                                                                              \
        return !first || start_signed(order + schedule_of(kind), from, to, step, chunk, first, end);              \
    }                                                                                                             \
    ENTRY("GOMP_5.0", bool, unsigned_name, bool up, ull from, ull to, ull step, long kind, ull chunk, ull *first, \
          ull *end, word reductions, void **memory)                                                               \
    {                                                                                                             \
        prepare(reductions, memory);                                                                              \
        return !first || start_unsigned(order + schedule_of(kind), up, from, to, step, chunk, first, end);        \
    }

GENERAL(GOMP_loop_start, GOMP_loop_ull_start, 0)
GENERAL(GOMP_loop_ordered_start, GOMP_loop_ull_ordered_start, ORDERED)

ENTRY("GOMP_5.0", word, GOMP_sections2_start, word count, word reductions, void **memory)
{
    prepare(0, memory);
    return ORIGINAL(GOMP_sections2_start)(count, reductions, NULL);
}

/* Doacross loops, whose iterations are numbered from 0 in each loop of the nest. The team shares the sizes of the inner
 * loops and, for each iteration of the outermost, how far inside it has come. */

static void start_doacross(unsigned depth, const word *sizes, word reductions, void **memory)
{
    prepare(reductions, memory);
    size_t size = (sizes[0] + depth + 1) * sizeof(word);
    _Atomic word *nest = share_memory(size);
    nest[0] = depth;
    for (unsigned i = 1; i < depth; i++)
        nest[i] = sizes[i];
}

static _Atomic word *progress_in(word outer_iteration)
{
    _Atomic word *nest = (_Atomic word *)shares->block->bytes;
    return &nest[nest[0] + outer_iteration];
}

static void post(const word *iteration)
{
    const _Atomic word *nest = (_Atomic word *)shares->block->bytes;
    word position = 0;
    for (word i = 1; i < nest[0]; i++)
        position = position * nest[i] + iteration[i];
    atomic_store_explicit(progress_in(iteration[0]), position + 1, memory_order_release);
}

static void wait_for(word outer_iteration, va_list inner_iterations)
{
    enum { SPINS = 1000 };
    const _Atomic word *nest = (_Atomic word *)shares->block->bytes;
    word position = 0;
    for (word i = 1; i < nest[0]; i++)
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the caller has started it */
        position = position * nest[i] + va_arg(inner_iterations, word);
    for (unsigned tries = 0; *progress_in(outer_iteration) <= position; tries++)
        if (tries > SPINS)
            sched_yield();
}

/* Unsigned and signed loops are alike here, as they all count up from 0. */
#define DOACROSS(prefix, sync_prefix)                                                                             \
    DOACROSS_CHUNKED(prefix##static_start, STATIC)                                                                \
    DOACROSS_CHUNKED(prefix##dynamic_start, DYNAMIC)                                                              \
    DOACROSS_CHUNKED(prefix##guided_start, GUIDED)                                                                \
    ENTRY("GOMP_4.5", bool, prefix##runtime_start, unsigned depth, const word *sizes, long *first, long *end)     \
    {                                                                                                             \
        start_doacross(depth, sizes, 0, NULL);                                                                    \
        return start_signed(RUNTIME, 0, (long)sizes[0], 1, 0, first, end);                                        \
    }                                                                                                             \
    ENTRY("GOMP_5.0", bool, prefix##start, unsigned depth, const word *sizes, long kind, long chunk, long *first, \
          long *end, word reductions, void **memory)                                                              \
    {                                                                                                             \
        start_doacross(depth, sizes, reductions, memory);                                                         \
        return start_signed(schedule_of(kind), 0, (long)sizes[0], 1, chunk, first, end);                          \
    }                                                                                                             \
    ENTRY("GOMP_4.5", void, sync_prefix##post, const word *iteration)                                             \
    {                                                                                                             \
        post(iteration);                                                                                          \
    }                                                                                                             \
    ENTRY("GOMP_4.5", void, sync_prefix##wait, word outer_iteration, ...)                                         \
    {                                                                                                             \
        va_list inner_iterations;                                                                                 \
        va_start(inner_iterations, outer_iteration);                                                              \
        wait_for(outer_iteration, inner_iterations);                                                              \
        va_end(inner_iterations);                                                                                 \
    }
#define DOACROSS_CHUNKED(name, schedule)                                                                 \
    ENTRY("GOMP_4.5", bool, name, unsigned depth, const word *sizes, long chunk, long *first, long *end) \
    {                                                                                                    \
        start_doacross(depth, sizes, 0, NULL);                                                           \
        return start_signed(schedule, 0, (long)sizes[0], 1, chunk, first, end);                          \
    }

DOACROSS(GOMP_loop_doacross_, GOMP_doacross_)
DOACROSS(GOMP_loop_ull_doacross_, GOMP_doacross_ull_)
