/* Doacross loops, whose iterations are numbered from 0 in each loop of the nest. The team shares the sizes of the inner
 * loops and, for each iteration of the outermost, how far inside it has come. libomp ends the program at many. */
#include "loops.h"

#include <sched.h>
#include <stdarg.h>

static void start_doacross(unsigned depth, const word *sizes, word reductions, void **memory)
{
    work_prepare(reductions, memory);
    size_t size = (sizes[0] + depth + 1) * sizeof(word);
    _Atomic word *nest = share_memory(size);
    nest[0] = depth;
    for (unsigned i = 1; i < depth; i++)
        nest[i] = sizes[i];
}

static _Atomic word *progress_in(word outer_iteration)
{
    _Atomic word *nest = shared_memory();
    return &nest[nest[0] + outer_iteration];
}

static void post(const word *iteration)
{
    const _Atomic word *nest = shared_memory();
    word position = 0;
    for (word i = 1; i < nest[0]; i++)
        position = position * nest[i] + iteration[i];
    atomic_store_explicit(progress_in(iteration[0]), position + 1, memory_order_release);
}

static void wait_for(word outer_iteration, va_list inner_iterations)
{
    enum { SPINS = 1000 };
    const _Atomic word *nest = shared_memory();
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
    ENTRY("GOMP_4.5", bool, prefix##runtime_start, unsigned depth, const word *sizes, word *first, word *end)     \
    {                                                                                                             \
        start_doacross(depth, sizes, 0, NULL);                                                                    \
        return signed_loop_start(RUNTIME, 0, (long)sizes[0], 1, 0, first, end);                                   \
    }                                                                                                             \
    ENTRY("GOMP_5.0", bool, prefix##start, unsigned depth, const word *sizes, long kind, long chunk, word *first, \
          word *end, word reductions, void **memory)                                                              \
    {                                                                                                             \
        start_doacross(depth, sizes, reductions, memory);                                                         \
        return signed_loop_start(schedule_of(kind), 0, (long)sizes[0], 1, chunk, first, end);                     \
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
    ENTRY("GOMP_4.5", bool, name, unsigned depth, const word *sizes, long chunk, word *first, word *end) \
    {                                                                                                    \
        start_doacross(depth, sizes, 0, NULL);                                                           \
        return signed_loop_start(schedule, 0, (long)sizes[0], 1, chunk, first, end);                     \
    }

DOACROSS(GOMP_loop_doacross_, GOMP_doacross_)
DOACROSS(GOMP_loop_ull_doacross_, GOMP_doacross_ull_)
