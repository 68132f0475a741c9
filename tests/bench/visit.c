/* Prints the nanoseconds of CPU time that two timer reads take, and that a call of a hooked function takes over a plain
 * one. All are medians of short rounds, taken in turns. The arguments are the shape and the number of rounds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define UNHOOKED __attribute__((no_instrument_function))
#define CALLED __attribute__((noinline, aligned(64)))

enum { CALLS = 20000, CALLEES = 1000, MOST_ROUNDS = 1001 };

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
#define TEN(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4) M(n##5) M(n##6) M(n##7) M(n##8) M(n##9)
#define HUNDRED(M, n) \
    TEN(M, n##0)      \
    TEN(M, n##1) TEN(M, n##2) TEN(M, n##3) TEN(M, n##4) TEN(M, n##5) TEN(M, n##6) TEN(M, n##7) TEN(M, n##8) TEN(M, n##9)
#define THOUSAND(M) \
    HUNDRED(M, 0)   \
    HUNDRED(M, 1)   \
    HUNDRED(M, 2) HUNDRED(M, 3) HUNDRED(M, 4) HUNDRED(M, 5) HUNDRED(M, 6) HUNDRED(M, 7) HUNDRED(M, 8) HUNDRED(M, 9)
THOUSAND(PAIR)

#define BOTH(name) {plain_##name, hooked_##name},
static void (*const callees[CALLEES][2])(void) = {THOUSAND(BOTH)};
static unsigned short order[CALLS];

UNHOOKED static double cpu_nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

CALLED UNHOOKED static double time_timer(void)
{
    double start = cpu_nanoseconds();
    for (int i = 0; i < 2 * CALLS; i++) {
#ifdef __x86_64__
        sink = (int)__builtin_ia32_rdtsc();
#else
        clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
#endif
    }
    return (cpu_nanoseconds() - start) / CALLS;
}

CALLED UNHOOKED static double time_calls(int is_hooked)
{
    double start = cpu_nanoseconds();
    for (int i = 0; i < CALLS; i++)
        callees[order[i]][is_hooked]();
    return (cpu_nanoseconds() - start) / CALLS;
}

UNHOOKED static int rising(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

UNHOOKED static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, rising);
    return values[count / 2];
}

CALLED static void measure(int depth, int rounds) /* NOLINT(misc-no-recursion) */
{
    static double timer[MOST_ROUNDS], added[MOST_ROUNDS];
    if (depth > 1) {
        measure(depth - 1, rounds);
        return;
    }
    for (int round = 0; round < rounds; round++) {
        timer[round] = time_timer();
        added[round] = -time_calls(0);
        added[round] += time_calls(1);
    }
    printf("%f %f %d\n", median(timer, rounds), median(added, rounds), rounds * CALLS);
}

int main(int count, char **arguments)
{
    int rounds = count == 3 ? (int)strtol(arguments[2], NULL, 10) : 0;
    if (rounds < 1 || rounds > MOST_ROUNDS)
        return EXIT_FAILURE;
    for (int i = 0; strcmp(arguments[1], "wide") == 0 && i < CALLS; i++)
        order[i] = (unsigned short)(lrand48() % CALLEES);
    measure(strcmp(arguments[1], "deep") == 0 ? 1000 : 1, rounds);
    /* What the process uses after this is the writing of the experiment. */
    printf("%f\n", cpu_nanoseconds());
}
