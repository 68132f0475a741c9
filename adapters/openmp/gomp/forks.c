/* The calls that start a team. Each member takes its seat and its hand before it runs the region's body. */
#include "loops.h"
#include "tasks.h"

struct launch {
    void *reductions; /* libomp looks for them in the first word of the body's data */
    void (*body)(void *);
    void *data;
    const struct loop *loop;        /* a dynamic one that the body expects to have begun, or NULL */
    const struct loop *static_loop; /* the same for the schedule "auto", for which libgomp deals single iterations */
    struct seat primary;
    enum policy policy;
    struct dealer dealer;
    struct backlog backlog;
};

static void take_seat(const struct launch *launch)
{
    int size = LIBOMP_QUERY(omp_get_num_threads), index = LIBOMP_QUERY(omp_get_thread_num);
    /* Under "true", libgomp does not move the threads that it keeps for outermost teams. */
    bool may_move = index > 0 && (launch->policy != BIND_TRUE || LIBOMP_QUERY(omp_get_level) > 1);
    seat_take(seat_in_team(launch->primary, launch->policy, size, index), may_move);
}

static void run_member(void *argument)
{
    struct launch *launch = argument;
    struct hand hand;
    if (start_up.binds)
        take_seat(launch);
    if (start_up.displays_affinity)
        display_affinity();
    hand_begin(&hand, &launch->dealer);
    if (launch->loop)
        deal_begin(*launch->loop);
    if (launch->static_loop)
        static_loop_begin(launch->static_loop);
    /* The tasks that libomp cancels would never be counted out. */
    struct backlog *backlog = start_up.imitates && !start_up.cancels ? &launch->backlog : NULL;
    struct task *outer = running_task, task = {.heritage = {NULL, backlog, hand.level, (int)hand.team_size}};
    running_task = &task;
    launch->body(launch->data);
    task_catch_up(&task);
    running_task = outer;
    hand_end(&hand);
}

static void prepare(struct launch *launch, word body, word data, word flags)
{
    enum { POLICY_MASK = 7 };
    launch->body = (void (*)(void *))body;
    launch->data = (void *)data;
    if (!start_up.binds)
        return;
    launch->primary = seat_of_caller();
    launch->policy = flags & POLICY_MASK ? flags & POLICY_MASK : (unsigned)omp_get_proc_bind();
}

static word finish(const struct launch *launch, word result)
{
    if (start_up.binds)
        seat_take(launch->primary, false);
    return result;
}

/* libomp expects a chunk size before the flags, which GCC does not pass, and would bind threads by what follows. */
static word fork_at_run_time(WORDS_7(word))
{
    if (is_auto_at_run_time()) {
        struct loop loop = signed_loop((long)w4, (long)w5, (long)w6, 1);
        ((struct launch *)w2)->static_loop = &loop;
        return ORIGINAL(GOMP_parallel)(first, w2, w3, w7);
    }
    return ORIGINAL_LIKE(GOMP_parallel_loop_static, GOMP_parallel_loop_runtime)(WORDS_7(), w7);
}

/* The arguments are the body, its data, the number of threads, a loop's start, end, step and chunk size if there are
 * such, and the flags. */
#define FORK_BY(original, version, name, count, reduces, dynamic_loop)            \
    ENTRY(version, word, name, WORDS_##count(word))                               \
    {                                                                             \
        struct launch launch = {.reductions = reduces ? *(void **)w2 : NULL};     \
        struct loop loop = dynamic_loop;                                          \
        prepare(&launch, first, w2, w##count);                                    \
        first = (word)run_member;                                                 \
        w2 = (word)&launch;                                                       \
        if (!loop.chunk || start_up.cancels)                                      \
            return finish(&launch, original(WORDS_##count()));                    \
        launch.loop = &loop;                                                      \
        return finish(&launch, ORIGINAL(GOMP_parallel)(first, w2, w3, w##count)); \
    }
#define FORK(version, name, ...) FORK_BY(ORIGINAL(name), version, name, __VA_ARGS__)
#define AT_RUN_TIME(version, name) \
    FORK_BY(fork_at_run_time, version, name, 7, false, WITH_CHUNK(dynamic_chunk_at_run_time()))
#define NONE \
    {        \
        0    \
    }
#define WITH_CHUNK(chunk) signed_loop((long)w4, (long)w5, (long)w6, chunk)

FORK("GOMP_4.0", GOMP_parallel, 4, false, NONE)
FORK("GOMP_5.0", GOMP_parallel_reductions, 4, true, NONE)
FORK("GOMP_4.0", GOMP_parallel_sections, 5, false, NONE)
FORK("GOMP_4.0", GOMP_parallel_loop_static, 8, false, NONE)
FORK("GOMP_4.0", GOMP_parallel_loop_guided, 8, false, NONE)
FORK("GOMP_4.5", GOMP_parallel_loop_nonmonotonic_guided, 8, false, NONE)
FORK("GOMP_4.0", GOMP_parallel_loop_dynamic, 8, false, WITH_CHUNK(w7))
FORK("GOMP_4.5", GOMP_parallel_loop_nonmonotonic_dynamic, 8, false, WITH_CHUNK(w7))
AT_RUN_TIME("GOMP_4.0", GOMP_parallel_loop_runtime)
AT_RUN_TIME("GOMP_5.0", GOMP_parallel_loop_nonmonotonic_runtime)
AT_RUN_TIME("GOMP_5.0", GOMP_parallel_loop_maybe_nonmonotonic_runtime)
