/* Stands in for team_library.c, with constructs that take several calls to the runtime. */
#include <omp.h>

int library_team(void)
{
    int sum = 0;
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel
    {
#pragma omp for schedule(dynamic) nowait
        for (int i = 1; i <= 100; i++) {
#pragma omp critical
            sum += i;
        }
#pragma omp barrier
        omp_set_nest_lock(&lock);
        sum += 10000;
        omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
    return sum;
}
