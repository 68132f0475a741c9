/* Teams that change, nest and wait. The argument names the part to run. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int total;

__attribute__((noinline)) void member(void)
{
    __atomic_add_fetch(&total, 1, __ATOMIC_RELAXED);
}

__attribute__((noinline)) void team_of(int size)
{
#pragma omp parallel num_threads(size) /* team */
    member();
}

__attribute__((noinline)) void changing(void)
{
    static const int sizes[] = {2, 4, 1, 3, 3, 40, 2};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        team_of(sizes[i]);
}

__attribute__((noinline)) void nested(void)
{
    omp_set_max_active_levels(2);
    for (int round = 0; round < 5; round++) {
#pragma omp parallel num_threads(2) /* outer */
        team_of(2 + omp_get_thread_num());
    }
}

__attribute__((noinline)) void idle(void)
{
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(2) /* uneven */
        if (omp_get_thread_num() == 0)
            usleep(50000);
        usleep(200000);
    }
}

__attribute__((noinline)) void with_barrier(void)
{
#pragma omp barrier
    member();
}

__attribute__((noinline)) void singles(void)
{
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 100; round++) {
#pragma omp single nowait
        member();
        with_barrier();
    }
}

__attribute__((noinline)) void *fork_from_thread(void *unused)
{
    team_of(2);
    return unused;
}

__attribute__((noinline)) void threads(void)
{
    pthread_t ids[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&ids[i], NULL, fork_from_thread, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(ids[i], NULL);
    team_of(2);
}

__attribute__((noinline)) void child(void)
{
    int status;
    if (fork() == 0) {
        team_of(3);
        _exit(total);
    }
    wait(&status);
    total = WEXITSTATUS(status);
    team_of(2);
}

__attribute__((noinline)) void cancellable(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp cancel parallel if (total < 0)
#pragma omp barrier /* cancellable */
        __asm__ volatile("");
    }
}

int main(int argc, char **argv)
{
#define PART(name)                           \
    if (argc > 1 && !strcmp(argv[1], #name)) \
    name()
    PART(changing);
    PART(nested);
    PART(idle);
    PART(singles);
    PART(threads);
    PART(child);
    PART(cancellable);
    printf("%d\n", total);
}
