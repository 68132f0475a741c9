/* Each construct, a known number of times, in a team of three. Tests find a directive by the comment on its line. */
#include <omp.h>
#include <stdio.h>

enum { THREADS = 3, ROUNDS = 4, ITERATIONS = 30 };

static int total;

#define WORK(name)                                       \
    __attribute__((noinline)) void name(void)            \
    {                                                    \
        __atomic_add_fetch(&total, 1, __ATOMIC_RELAXED); \
    }
WORK(in_region)
WORK(in_loop)
WORK(in_combined_loop)
WORK(in_section)
WORK(in_single)
WORK(in_masked)
WORK(in_critical)
WORK(in_ordered)

__attribute__((noinline)) void fork_team(void)
{
#pragma omp parallel num_threads(THREADS) /* region */
    {
        in_region();
#pragma omp barrier               /* barrier */
#pragma omp for schedule(dynamic) /* loop */
        for (int i = 0; i < ITERATIONS; i++)
            in_loop();
#pragma omp sections /* sections */
        {
#pragma omp section
            in_section();
#pragma omp section
            in_section();
        }
#pragma omp single /* single */
        in_single();
#pragma omp master /* masked */
        in_masked();
#pragma omp critical /* critical */
        in_critical();
#pragma omp critical(named) /* named */
        in_critical();
#pragma omp for ordered schedule(dynamic) /* ordered loop */
        for (int i = 0; i < ITERATIONS; i++) {
#pragma omp ordered /* ordered */
            in_ordered();
        }
    }
}

__attribute__((noinline)) void use_locks(void)
{
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(THREADS) /* locks */
    {
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest);
        if (omp_test_nest_lock(&nest) == 2)
            omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
    }
    omp_set_lock(&lock);
#pragma omp parallel num_threads(2) /* failed test */
    if (omp_get_thread_num() == 1 && omp_test_lock(&lock))
        puts("took a lock that was held");
    omp_unset_lock(&lock);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++)
        fork_team();
    use_locks();
#pragma omp parallel for schedule(dynamic) num_threads(THREADS) /* combined */
    for (int i = 0; i < ITERATIONS; i++)
        in_combined_loop();
#pragma omp parallel sections num_threads(THREADS) /* combined sections */
    {
#pragma omp section
        in_section();
    }
    double sum = 0, product = 1;
#pragma omp parallel num_threads(THREADS) reduction(+ : sum) reduction(* : product) /* reduction */
    {
        sum += 1;
        product *= 2;
    }
    printf("%d %g %g\n", total, sum, product);
}
