#include "progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double next_update; /* 0 while no work is under way */
static bool is_shown;

void progress_show(const char *work, double done)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
    if (next_update == 0)
        next_update = now + 0.5;
    if (now < next_update)
        return;
    next_update = now + 0.1;
    if (isatty(STDERR_FILENO))
        is_shown = fprintf(stderr, "\r%s: %3.0f%%", work, 100 * (done < 1 ? done : 1)) > 0;
}

void progress_end(void)
{
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
    next_update = 0;
}
