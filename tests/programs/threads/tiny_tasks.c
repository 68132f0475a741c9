/* Tasks that do next to nothing. The arguments name the way of making them and give n.
 * Prints the result and the number of tasks, and on stderr the nanoseconds for each. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int cut_off;

__attribute__((noinline)) long with_if(int n)
{
    long first, second;
    if (n < 2)
        return n;
#pragma omp task shared(first) if (n > cut_off) /* if */
    first = with_if(n - 1);
#pragma omp task shared(second) if (n > cut_off)
    second = with_if(n - 2);
#pragma omp taskwait /* after if */
    return first + second;
}

__attribute__((noinline)) long with_final(int n)
{
    long first, second;
    if (n < 2)
        return n;
#pragma omp task shared(first) final(n <= cut_off) /* final */
    first = with_final(n - 1);
#pragma omp task shared(second) final(n <= cut_off)
    second = with_final(n - 2);
#pragma omp taskwait /* after final */
    return first + second;
}

__attribute__((noinline)) long with_group(int n)
{
    long first, second;
    if (n < 2)
        return n;
#pragma omp taskgroup
    {
#pragma omp task shared(first) if (n > cut_off) /* group */
        first = with_group(n - 1);
#pragma omp task shared(second) if (n > cut_off)
        second = with_group(n - 2);
    }
    return first + second;
}

__attribute__((noinline)) long in_a_loop(long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
#pragma omp task shared(sum) /* loop */
        if (i % 1024 == 0)
            __atomic_add_fetch(&sum, 1, __ATOMIC_RELAXED);
    }
#pragma omp taskwait
    return sum;
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    int n = atoi(argv[argc - 1]);
    long result, tasks = 0;
    for (long i = 1, fewer = 0; i < n; i++) {
        long more = 2 + tasks + fewer;
        fewer = tasks;
        tasks = more;
    }
    cut_off = strcmp(way, "uncut") ? n - 8 : 0;
    double start = omp_get_wtime();
#pragma omp parallel
#pragma omp single
    result = !strcmp(way, "loop")    ? in_a_loop(tasks)
             : !strcmp(way, "final") ? with_final(n)
             : !strcmp(way, "group") ? with_group(n)
                                     : with_if(n);
    fprintf(stderr, "%.1f\n", 1e9 * (omp_get_wtime() - start) / (double)tasks);
    printf("%ld %ld\n", result, tasks);
}
