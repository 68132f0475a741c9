#include "quiet.h"

#include "array.h"

#include <errno.h>

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

void quiet_begin(struct quiet *quiet)
{
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < LENGTH(write_signals); i++)
        sigaddset(&held, write_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &quiet->mask);
    sigpending(&quiet->pending);
}

void quiet_end(const struct quiet *quiet)
{
    int kept = errno;
    sigset_t ours;
    sigemptyset(&ours);
    for (size_t i = 0; i < LENGTH(write_signals); i++)
        if (!sigismember(&quiet->pending, write_signals[i]))
            sigaddset(&ours, write_signals[i]);
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &quiet->mask, NULL);
    errno = kept;
}
