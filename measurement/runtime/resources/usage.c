#include "resources/usage.h"

#include "arch/cpu.h"
#include "base/clock.h"
#include "base/family.h"
#include "base/files.h"
#include "base/safe_text.h"
#include "model/location.h"
#include "resources/details.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct rusage at_start;
static char cpu_model[64];
static unsigned launcher_cpus, vector_bits;

/* The value of a line "name: value" of a file in /proc, or "". `start` has the newline before the name. */
static const char *value_after(const char *text, const char *start)
{
    text = text_after(text, start);
    text = text ? strchr(text, ':') : NULL;
    if (!text)
        return "";
    do
        text++;
    while (*text == ' ' || *text == '\t');
    return text;
}

static void keep_model(const char *text)
{
    text += strspn(text, " ");
    size_t size = strcspn(text, "\n");
    while (size && text[size - 1] == ' ')
        size--;
    memcpy(cpu_model, text, size < sizeof cpu_model ? size : sizeof cpu_model - 1);
}

/* To open /proc/cpuinfo, some kernels wait for every CPU to report its frequency. */
static void find_model(void)
{
    static const char *const labels[] = {"\nmodel name", "\ncpu\t", "\nuarch", "\nCPU part", NULL};
    char text[2048] = "";
    if (cpu_tells_name(text))
        keep_model(text);
    else
        file_read(AT_FDCWD, "/proc/cpuinfo", text, sizeof text);
    for (const char *const *label = labels; *label && !*cpu_model; label++)
        keep_model(value_after(text, *label));
}

void placement_begin(struct placement *placement)
{
    store_release(placement->thread, (pid_t)syscall(SYS_gettid));
}

static long ask_cpus(pid_t thread, unsigned char *cpus)
{
    return thread ? syscall(SYS_sched_getaffinity, thread, MOST_CPUS / 8, cpus) : -1;
}

void usage_start(void)
{
    if (!worker.slot)
        syscall(SYS_getrusage, RUSAGE_SELF, &at_start);
    find_model();
    vector_bits = cpu_vector_bits();
    unsigned char cpus[MOST_CPUS / 8];
    for (long size = ask_cpus(getppid(), cpus); size > 0;)
        launcher_cpus += (unsigned)__builtin_popcount(cpus[--size]);
}

void usage_after_fork(void)
{
    at_start = (struct rusage){0};
}

void placement_end(struct placement *placement)
{
    int error = errno;
    ask_cpus(load_relaxed(placement->thread), placement->cpus);
    store_release(placement->thread, 0);
    errno = error;
}

static void write_cpus(instr_details details, const struct placement *placement)
{
    unsigned char asked[MOST_CPUS / 8];
    long size = ask_cpus(load_acquire(placement->thread), asked);
    const unsigned char *cpus = size > 0 ? asked : placement->cpus;
    for (size = size > 0 ? size : MOST_CPUS / 8; size && !cpus[size - 1];)
        size--;
    put_detail(details, DETAIL_CPUS, "", 0, cpus, (size_t)size);
}

/* getrusage's figure is at least that of the process which started this one, so it is only the second choice. */
static uint64_t peak_kibibytes(const struct rusage *usage)
{
    char status[2048] = "";
    file_read(AT_FDCWD, "/proc/thread-self/status", status, sizeof status);
    uint64_t peak = 0;
    const char *rest = text_number(value_after(status, "\nVmHWM"), &peak);
    return strncmp(rest, " kB", strlen(" kB")) == 0 ? peak : (uint64_t)usage->ru_maxrss;
}

/* Of the first thread. A short worker ends before any poll has seen it wait for a CPU. */
static uint64_t nanoseconds_preempted(void)
{
    char text[128] = "";
    uint64_t nanoseconds = 0;
    const char *second = file_read(AT_FDCWD, "/proc/self/schedstat", text, sizeof text) ? text_after(text, " ") : NULL;
    if (second)
        text_number(second, &nanoseconds);
    return nanoseconds;
}

void usage_write(instr_details details)
{
    struct rusage now = at_start;
    syscall(SYS_getrusage, RUSAGE_SELF, &now);
    instr_detail(details, DETAIL_OBJECT, "resources", 0);
    instr_detail(details, DETAIL_MILLIONTHS, "user_seconds",
                 (nanoseconds_in(now.ru_utime) - nanoseconds_in(at_start.ru_utime)) / MICROSECOND);
    instr_detail(details, DETAIL_MILLIONTHS, "system_seconds",
                 (nanoseconds_in(now.ru_stime) - nanoseconds_in(at_start.ru_stime)) / MICROSECOND);
    instr_detail(details, DETAIL_NUMBER, "peak_memory_bytes", peak_kibibytes(&now) << 10);
    instr_detail(details, DETAIL_NUMBER, "page_bytes", (uint64_t)getpagesize());
    instr_detail(details, DETAIL_NUMBER, "minor_faults", now.ru_minflt - at_start.ru_minflt);
    instr_detail(details, DETAIL_NUMBER, "major_faults", now.ru_majflt - at_start.ru_majflt);
    instr_detail(details, DETAIL_NUMBER, "voluntary_switches", now.ru_nvcsw - at_start.ru_nvcsw);
    instr_detail(details, DETAIL_NUMBER, "involuntary_switches", now.ru_nivcsw - at_start.ru_nivcsw);
    if (worker.slot)
        instr_detail(details, DETAIL_MILLIONTHS, "preempted_seconds", nanoseconds_preempted() / MICROSECOND);
    instr_detail(details, DETAIL_NUMBER, "launcher_cpus", launcher_cpus);
    instr_detail_text(details, "cpu_model", cpu_model);
    instr_detail(details, DETAIL_NUMBER, "vector_bits", vector_bits);
    instr_detail(details, DETAIL_LIST, "thread_cpus", 0);
    FOR_LOCATIONS(location)
        write_cpus(details, &location->placement);
    instr_detail_end(details);
    instr_detail_end(details);

    uint64_t guarded_ticks = 0;
    FOR_LOCATIONS(location)
        guarded_ticks += load_relaxed(location->guarded_ticks);
    instr_detail(details, DETAIL_TICKS, "bookkeeping_seconds", guarded_ticks);
}
