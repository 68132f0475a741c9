/* Dynamic loops. Debian's libomp takes 300 ns to hand out a chunk, where libgomp takes one atomic addition. */
#include "loops.h"
#include "own_events.h"

#include <sched.h>

static INSTR_THREAD_LOCAL struct hand *own_hand;

void hand_begin(struct hand *hand, struct dealer *dealer)
{
    hand->outer = own_hand;
    hand->dealer = dealer;
    hand->level = LIBOMP_QUERY(omp_get_level);
    hand->team_size = LIBOMP_QUERY(omp_get_num_threads);
    hand->loops_begun = 0;
    hand->deck = NULL;
    own_hand = hand;
}

void hand_end(const struct hand *hand)
{
    own_hand = hand->outer;
}

/* NULL outside a team, and in one that was not started through this library. */
static struct hand *current_hand(void)
{
    return own_hand && own_hand->level == LIBOMP_QUERY(omp_get_level) ? own_hand : NULL;
}

enum { KIND_MASK = 0xffff, KIND_DYNAMIC = 2, KIND_AUTO = 4 };

bool is_auto_at_run_time(void)
{
    int kind, chunk;
    ORIGINAL(omp_get_schedule)(&kind, &chunk);
    return (kind & KIND_MASK) == KIND_AUTO;
}

word dynamic_chunk_at_run_time(void)
{
    int kind, chunk;
    ORIGINAL(omp_get_schedule)(&kind, &chunk);
    return (kind & KIND_MASK) != KIND_DYNAMIC ? 0 : chunk > 1 ? chunk : 1;
}

/* A thread that has cancelled would never finish its deck. */
bool deal_begin(struct loop loop)
{
    struct hand *hand = current_hand();
    if (!hand || !loop.chunk || start_up.cancels)
        return false;
    if (instr_openmp_loop)
        instr_openmp_loop(true);
    unsigned number = hand->loops_begun++;
    hand->loop = loop;
    hand->chunks = loop.iterations ? (loop.iterations - 1) / loop.chunk + 1 : 0;
    hand->deck = &hand->dealer->decks[number % LOOPS_AHEAD];
    while (hand->deck->round != number - number % LOOPS_AHEAD)
        sched_yield();
    return true;
}

/* The last thread to run out of chunks frees the deck for a later loop. */
static void deal_end(struct hand *hand)
{
    struct deck *deck = hand->deck;
    hand->deck = NULL;
    if (++deck->finished == hand->team_size) {
        atomic_store_explicit(&deck->next_chunk, 0, memory_order_relaxed);
        atomic_store_explicit(&deck->finished, 0, memory_order_relaxed);
        deck->round += LOOPS_AHEAD;
    }
    if (instr_openmp_loop)
        instr_openmp_loop(false);
}

static bool deal(struct hand *hand, word *first, word *end)
{
    const struct loop *loop = &hand->loop;
    word chunk = hand->deck->next_chunk++, length = loop->chunk * loop->step;
    if (chunk >= hand->chunks) {
        deal_end(hand);
        return false;
    }
    *first = loop->from + chunk * length;
    *end = chunk + 1 < hand->chunks ? *first + length : loop->to;
    return true;
}

#define NEXT(version, name)                                                              \
    ENTRY(version, bool, name, word *first, word *end)                                   \
    {                                                                                    \
        struct hand *hand = current_hand();                                              \
        return hand && hand->deck ? deal(hand, first, end) : ORIGINAL(name)(first, end); \
    }

NEXT("GOMP_1.0", GOMP_loop_dynamic_next)
NEXT("GOMP_4.5", GOMP_loop_nonmonotonic_dynamic_next)
NEXT("GOMP_1.0", GOMP_loop_runtime_next)
NEXT("GOMP_5.0", GOMP_loop_nonmonotonic_runtime_next)
NEXT("GOMP_5.0", GOMP_loop_maybe_nonmonotonic_runtime_next)
NEXT("GOMP_2.0", GOMP_loop_ull_dynamic_next)
NEXT("GOMP_4.5", GOMP_loop_ull_nonmonotonic_dynamic_next)
NEXT("GOMP_2.0", GOMP_loop_ull_runtime_next)
NEXT("GOMP_5.0", GOMP_loop_ull_nonmonotonic_runtime_next)
NEXT("GOMP_5.0", GOMP_loop_ull_maybe_nonmonotonic_runtime_next)
