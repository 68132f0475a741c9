/* main calls step 10 times. Each step calls tiny as often as the argument says, and rare once. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile long total;

__attribute__((noinline)) void tiny(void)
{
    total++;
}

__attribute__((noinline)) void rare(void)
{
    usleep(1000);
}

__attribute__((noinline)) void step(long calls)
{
    while (calls--)
        tiny();
    rare();
}

int main(int count, char **arguments)
{
    for (int i = 0; i < 10; i++)
        step(count > 1 ? atol(arguments[1]) : 0);
    printf("%ld\n", total);
}
