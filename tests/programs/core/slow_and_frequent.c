/* A function of 12 microseconds, called often enough to be throttled if it were shorter. */
#include <time.h>

static volatile int sink;

__attribute__((noinline)) void tiny(void)
{
    sink++;
}

__attribute__((noinline)) void slow(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 12000);
}

int main(void)
{
    for (int i = 0; i < 120000; i++) {
        slow();
        tiny();
    }
}
