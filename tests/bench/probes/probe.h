/* What the programs that time themselves share. They print each figure as a line "figure NAME VALUE". */
#ifndef PROBE_H
#define PROBE_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Score-P's plug-in for GCC heeds only an attribute of its own. */
#if __has_attribute(scorep_no_instrument)
#define UNHOOKED __attribute__((scorep_no_instrument))
#else
#define UNHOOKED __attribute__((no_instrument_function))
#endif
#define CALLED __attribute__((noinline, aligned(64)))

/* M(n) for so many different numbers that start with the digits n. */
#define TEN(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4) M(n##5) M(n##6) M(n##7) M(n##8) M(n##9)
/* clang-format off */
#define HUNDRED(M, n) TEN(M, n##0) TEN(M, n##1) TEN(M, n##2) TEN(M, n##3) TEN(M, n##4) \
                      TEN(M, n##5) TEN(M, n##6) TEN(M, n##7) TEN(M, n##8) TEN(M, n##9)
#define THOUSAND(M, n) HUNDRED(M, n##0) HUNDRED(M, n##1) HUNDRED(M, n##2) HUNDRED(M, n##3) HUNDRED(M, n##4) \
                       HUNDRED(M, n##5) HUNDRED(M, n##6) HUNDRED(M, n##7) HUNDRED(M, n##8) HUNDRED(M, n##9)
/* clang-format on */

UNHOOKED static inline double nanoseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* The nanoseconds that two bare readings of the fastest timer take. */
UNHOOKED static inline double time_floor(clockid_t clock, int times)
{
    double start = nanoseconds(clock);
    for (int i = 0; i < 2 * times; i++) {
#ifdef __x86_64__
        volatile unsigned long long reading = __builtin_ia32_rdtsc();
        (void)reading;
#else
        clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
#endif
    }
    return (nanoseconds(clock) - start) / times;
}

UNHOOKED static inline int rising(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

UNHOOKED static inline double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, rising);
    return values[count / 2];
}

UNHOOKED static inline void print_figure(const char *name, double value)
{
    printf("figure %s %f\n", name, value);
}

#endif
