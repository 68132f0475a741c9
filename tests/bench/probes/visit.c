/* The nanoseconds of CPU time that two timer reads take, and that a call of a hooked function takes over a plain one.
 * Both are medians of short rounds, taken in turns. The arguments are the shape and the number of rounds. */
#include "probe.h"

#include <string.h>

enum { CALLS = 20000, CALLEES = 1000, DEPTH = 1000, MOST_ROUNDS = 1001 };

static volatile int sink;

#define PAIR(name)                                 \
    CALLED static void hooked_##name(void)         \
    {                                              \
        sink = 0;                                  \
    }                                              \
    CALLED UNHOOKED static void plain_##name(void) \
    {                                              \
        sink = 0;                                  \
    }
THOUSAND(PAIR, 1)

#define BOTH(name) {plain_##name, hooked_##name},
static void (*const callees[CALLEES][2])(void) = {THOUSAND(BOTH, 1)};
static unsigned short order[CALLS];

CALLED UNHOOKED static double time_calls(int is_hooked)
{
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < CALLS; i++)
        callees[order[i]][is_hooked]();
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / CALLS;
}

CALLED static void measure(int depth, int rounds) /* NOLINT(misc-no-recursion) */
{
    static double floors[MOST_ROUNDS], added[MOST_ROUNDS];
    if (depth > 1) {
        measure(depth - 1, rounds);
        sink = 0; /* A tail call would become a loop, and tools that hook after optimising would see no depth. */
        return;
    }
    for (int round = 0; round < rounds; round++) {
        floors[round] = time_floor(CLOCK_THREAD_CPUTIME_ID, CALLS);
        added[round] = -time_calls(0);
        added[round] += time_calls(1);
    }
    print_figure("floor", median(floors, rounds));
    print_figure("added", median(added, rounds));
}

int main(int count, char **arguments)
{
    int rounds = count == 3 ? (int)strtol(arguments[2], NULL, 10) : 0;
    if (rounds < 1 || rounds > MOST_ROUNDS)
        return EXIT_FAILURE;
    for (int i = 0; strcmp(arguments[1], "wide") == 0 && i < CALLS; i++)
        order[i] = (unsigned short)(lrand48() % CALLEES);
    measure(strcmp(arguments[1], "deep") == 0 ? DEPTH : 1, rounds);
    print_figure("visits", rounds * CALLS);
    /* What is used after this, or by other threads and processes, is the writing of the results. */
    print_figure("used", nanoseconds(CLOCK_THREAD_CPUTIME_ID));
}
