/* Touches known memory, sleeps and works, binds two threads apart, and prints what the kernel says of that. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { BYTES = 40 << 20, SLEEPS = 50 };

static cpu_set_t allowed;

static int bind_to_end(int step)
{
    int cpu = step > 0 ? 0 : CPU_SETSIZE - 1;
    while (!CPU_ISSET(cpu, &allowed))
        cpu += step;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    return cpu;
}

static void *bound_thread(void *cpu)
{
    *(int *)cpu = bind_to_end(-1);
    return NULL;
}

static void *free_thread(void *unused)
{
    return unused;
}

int main(void)
{
    sched_getaffinity(0, sizeof allowed, &allowed);
    char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, BYTES, MADV_NOHUGEPAGE);
    memset(memory, 1, BYTES);
    munmap(memory, BYTES);
    for (int i = 0; i < SLEEPS; i++)
        usleep(1000);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
        for (volatile int i = 0; i < 100000; i++) {
        }
    int last;
    pthread_t thread;
    pthread_create(&thread, NULL, bound_thread, &last);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, free_thread, NULL);
    pthread_join(thread, NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %d %ld %f\n", bind_to_end(1), last, usage.ru_minflt, (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
