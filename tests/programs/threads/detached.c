/* A detached task, which GCC's code can run only on libgomp. */
#include <omp.h>
#include <stdio.h>

__attribute__((noinline)) void member(void)
{
    __asm__ volatile("");
}

int main(void)
{
    int done = 0;
#pragma omp parallel num_threads(2)
    {
        member();
#pragma omp single
        {
            omp_event_handle_t event;
#pragma omp task detach(event) shared(done)
            done = 1;
            omp_fulfill_event(event);
        }
    }
    printf("%d\n", done);
}
