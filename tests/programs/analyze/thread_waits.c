/* Two threads, and one phase for each of their wait states. A lock's holder records its release as an entry. */
#include "planted.h"

#include <omp.h>
#include <pthread.h>

#define ME omp_get_thread_num()

static _Atomic int turn;

UNSEEN void await_turn(int wanted)
{
    while (turn < wanted)
        nap(1);
}

UNSEEN void hold(const char *name, int number)
{
    turn = number;
    nap(DELAY);
    record(name, 0, now());
}

PHASE explicit_barrier(void)
{
#pragma omp parallel num_threads(2)
    {
        nap(ME ? 0 : DELAY);
        record("explicit_barrier", ME, now());
#pragma omp barrier
        nap(1);
    }
}

PHASE implicit_barrier(void)
{
#pragma omp parallel num_threads(2)
    {
        nap(ME ? 0 : DELAY);
        record("implicit_barrier", ME, now());
    }
}

PHASE tasks(void)
{
#pragma omp parallel num_threads(2)
    {
        if (!ME) {
#pragma omp task
            {
                double start = now();
                turn = 1;
                nap(DELAY);
                record("task", ME, start);
            }
            await_turn(1);
            nap(2 * DELAY);
        }
        record("tasks", ME, now());
    }
}

PHASE critical(void)
{
#pragma omp parallel num_threads(2)
    {
        await_turn(2 * ME);
        double start = now();
#pragma omp critical
        ME ? record("critical", 1, start) : hold("critical", 2);
    }
}

PHASE openmp_lock(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        await_turn(3 * ME);
        double start = now();
        omp_set_lock(&lock);
        ME ? record("openmp_lock", 1, start) : hold("openmp_lock", 3);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

PHASE mutex(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel num_threads(2)
    {
        await_turn(4 * ME);
        double start = now();
        pthread_mutex_lock(&lock);
        ME ? record("mutex", 1, start) : hold("mutex", 4);
        pthread_mutex_unlock(&lock);
    }
}

PHASE serial(void)
{
    TIMED(0, nap(DELAY));
}

int main(void)
{
    explicit_barrier();
    implicit_barrier();
    serial();
    tasks();
    critical();
    openmp_lock();
    mutex();
    write_records(0);
    return 0;
}
