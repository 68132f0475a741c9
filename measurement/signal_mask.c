#include "signal_mask.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WRITE_SIGNALS (SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ))

signal_mask signals_hold(signal_mask more)
{
    signal_mask before = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &more, &before, sizeof more);
    return before;
}

void signals_restore(signal_mask mask)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void quiet_begin(struct quiet *quiet)
{
    *quiet = (struct quiet){signals_hold(WRITE_SIGNALS), 0};
    syscall(SYS_rt_sigpending, &quiet->pending, sizeof quiet->pending);
}

void quiet_end(const struct quiet *quiet)
{
    int error = errno;
    signal_mask ours = WRITE_SIGNALS & ~quiet->pending;
    while (syscall(SYS_rt_sigtimedwait, &ours, NULL, &(struct timespec){0}, sizeof ours) > 0) {
    }
    signals_restore(quiet->mask);
    errno = error;
}
