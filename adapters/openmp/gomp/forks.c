/* The calls that start a team. When threads are bound, each member takes its seat before it runs the region's body. */
#include "stand_in.h"

int omp_get_proc_bind(void);

struct launch {
    void *reductions; /* libomp looks for them in the first word of the body's data */
    void (*body)(void *);
    void *data;
    struct seat primary;
    enum policy policy;
};

static void run_seated(void *argument)
{
    const struct launch *launch = argument;
    int size = LIBOMP_QUERY(omp_get_num_threads), index = LIBOMP_QUERY(omp_get_thread_num);
    /* Under "true", libgomp does not move the threads that it keeps for outermost teams. */
    bool may_move = index > 0 && (launch->policy != BIND_TRUE || LIBOMP_QUERY(omp_get_level) > 1);
    seat_take(seat_in_team(launch->primary, launch->policy, size, index), may_move);
    launch->body(launch->data);
}

static struct launch prepare(word body, word data, word flags, bool reduces)
{
    enum { POLICY_MASK = 7 };
    enum policy policy = flags & POLICY_MASK ? flags & POLICY_MASK : (unsigned)omp_get_proc_bind();
    return (struct launch){reduces ? *(void **)data : NULL, (void (*)(void *))body, (void *)data, seat_of_caller(),
                           policy};
}

/* The arguments start with the body and its data, and end with the flags. */
#define FORK(version, name, count, reduces)                           \
    ENTRY(version, word, name, WORDS_##count(word))                   \
    {                                                                 \
        if (!start_up.binds)                                          \
            return ORIGINAL(name)(WORDS_##count());                   \
        struct launch launch = prepare(first, w2, w##count, reduces); \
        first = (word)run_seated;                                     \
        w2 = (word)&launch;                                           \
        word result = ORIGINAL(name)(WORDS_##count());                \
        seat_take(launch.primary, false);                             \
        return result;                                                \
    }

FORK("GOMP_4.0", GOMP_parallel, 4, false)
FORK("GOMP_5.0", GOMP_parallel_reductions, 4, true)
FORK("GOMP_4.0", GOMP_parallel_sections, 5, false)
FORK("GOMP_4.0", GOMP_parallel_loop_dynamic, 8, false)
FORK("GOMP_4.0", GOMP_parallel_loop_guided, 8, false)
FORK("GOMP_4.5", GOMP_parallel_loop_nonmonotonic_dynamic, 8, false)
FORK("GOMP_4.5", GOMP_parallel_loop_nonmonotonic_guided, 8, false)
FORK("GOMP_4.0", GOMP_parallel_loop_runtime, 7, false)
FORK("GOMP_5.0", GOMP_parallel_loop_nonmonotonic_runtime, 7, false)
FORK("GOMP_5.0", GOMP_parallel_loop_maybe_nonmonotonic_runtime, 7, false)
FORK("GOMP_4.0", GOMP_parallel_loop_static, 8, false)
