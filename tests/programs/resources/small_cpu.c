/* Preloaded, this stands in for a CPU with two counters. Each hardware event counts page faults, and claims to have
 * been on the CPU for half of the time. Events of single caches do not exist. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>

static int members[4096]; /* of each descriptor that leads a group of hardware events */

long syscall(long number, ...)
{
    static long (*real)(long, ...);
    if (!real)
        real = dlsym(RTLD_NEXT, "syscall");
    long word[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        word[i] = va_arg(list, long);
    va_end(list);
    int file = (int)word[0], leader = (int)word[3];
    if (number == SYS_perf_event_open && ((struct perf_event_attr *)word[0])->type != PERF_TYPE_SOFTWARE) {
        struct perf_event_attr event = *(struct perf_event_attr *)word[0];
        errno = event.type != PERF_TYPE_HARDWARE ? ENOENT : leader >= 0 && members[leader] == 2 ? EINVAL : 0;
        event.type = PERF_TYPE_SOFTWARE;
        event.config = PERF_COUNT_SW_PAGE_FAULTS;
        long opened = errno ? -1 : real(number, &event, word[1], word[2], word[3], word[4]);
        if (opened >= 0)
            members[leader >= 0 ? leader : opened]++;
        return opened;
    }
    long result = real(number, word[0], word[1], word[2], word[3], word[4], word[5]);
    if (number == SYS_fcntl && (int)word[1] == F_DUPFD_CLOEXEC && result >= 0)
        members[result] = members[file];
    if (number == SYS_close && result == 0)
        members[file] = 0;
    if (number == SYS_read && result > 0 && members[file])
        ((uint64_t *)word[1])[1] = 2 * ((uint64_t *)word[1])[2];
    return result;
}
