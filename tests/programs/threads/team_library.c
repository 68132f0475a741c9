/* A library with a parallel region. It gives the sum of its threads' numbers, each counted from 1. */
#include <omp.h>

int library_team(void)
{
    int sum = 0;
#pragma omp parallel reduction(+ : sum) /* library */
    sum += omp_get_thread_num() + 1;
    return sum;
}
