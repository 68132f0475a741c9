/* Thread t of four calls `step` 100,000 + t times, which makes each one's events worth a thread of the conversion. */
#include <omp.h>

static _Thread_local volatile int sink;
#ifdef BALLAST
_Thread_local char ballast[BALLAST];
#endif

__attribute__((noinline)) void step(void)
{
    sink++;
}

int main(void)
{
#pragma omp parallel num_threads(4)
    for (int i = 0; i < 100000 + omp_get_thread_num(); i++)
        step();
}
