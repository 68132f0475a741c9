/* Usage: history SECONDS FUNCTIONS. Goes through up to 1,000 functions again and again, and gives the CPU time of the
 * process's other threads as a share of its own. */
#include "probe.h"

static volatile double sum;

#define DEFINE(n)                      \
    CALLED static void work_##n(void)  \
    {                                  \
        for (int i = 0; i < 5000; i++) \
            sum = sum + (n);           \
    }
#define NAME(n) work_##n,
THOUSAND(DEFINE, 1)
static void (*const functions[])(void) = {THOUSAND(NAME, 1)};

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    double end = 1e9 * strtod(arguments[1], NULL);
    long used = strtol(arguments[2], NULL, 10);
    while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        for (long i = 0; i < 1000; i++)
            functions[i % used]();
    double all = nanoseconds(CLOCK_PROCESS_CPUTIME_ID), own = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    print_figure("others", (all - own) / own);
    return 0;
}
