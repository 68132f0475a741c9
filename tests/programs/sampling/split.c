/* 70% of the CPU time in a function and 30% in one that is inlined, with a sleep that must count for neither. */
#include "burn.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int unit;

__attribute__((no_instrument_function, noinline)) static void larger(void)
{
    BURN(7 * unit); /* line of larger */
}

__attribute__((no_instrument_function, always_inline)) static inline void smaller(void)
{
    BURN(3 * unit); /* line of smaller */
}

__attribute__((noinline)) void work(void)
{
    larger();
    smaller();
}

int main(int count, char **words)
{
    unit = atoi(words[1]);
    work();
    if (usleep(200000) != 0)
        return 1;
    if (count > 2)
        pause();
    return 0;
}
