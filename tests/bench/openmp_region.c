/* Prints the nanoseconds that two timer reads and some empty OpenMP constructs take, each the median of short rounds.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 31, TIMES = 400 };

#define UNHOOKED __attribute__((no_instrument_function))
#define NOTHING __asm__ volatile("")

UNHOOKED static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

#ifdef __x86_64__
#define read_timer() __builtin_ia32_rdtsc()
#else
#define read_timer() now()
#endif

static void timer(int times)
{
    for (int i = 0; i < times; i++) {
        volatile double first = (double)(long long)read_timer(), second = (double)(long long)read_timer();
        (void)first, (void)second;
    }
}

static void region(int times)
{
    for (int i = 0; i < times; i++) {
#pragma omp parallel num_threads(2)
        NOTHING;
    }
}

static void barrier(int times)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < times; i++) {
#pragma omp barrier
    }
}

static void critical(int times)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < times / 2; i++) {
#pragma omp critical
        NOTHING;
    }
}

static void task(int times)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < times; i++) {
#pragma omp task
        NOTHING;
    }
}

static void iteration(int times)
{
#pragma omp parallel for schedule(dynamic) num_threads(2)
    for (int i = 0; i < times; i++)
        NOTHING;
}

/* Twice as many threads as CPUs, with a critical section. */
static void crowded(int times)
{
    for (int i = 0; i < times; i++) {
#pragma omp parallel num_threads(2 * omp_get_num_procs())
#pragma omp critical
        NOTHING;
    }
}

UNHOOKED static int compare(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static void report(const char *name, void (*run)(int), int times)
{
    double each[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        run(times);
        each[round] = (now() - start) / times;
    }
    qsort(each, ROUNDS, sizeof *each, compare);
    printf("%s %.2f\n", name, each[ROUNDS / 2]);
}

int main(void)
{
    report("timer", timer, TIMES);
    report("region", region, TIMES);
    report("barrier", barrier, TIMES);
    report("critical", critical, TIMES);
    report("task", task, TIMES);
    report("iteration", iteration, 10 * TIMES);
    report("crowded", crowded, TIMES / 20);
    return 0;
}
