/* Runs a command, and appends a line to REPORT: its start and end in seconds of the monotonic clock, its CPU seconds,
 * and the peak KiB of its largest process. A child's peak counts its parent's size, so the parent must be this small.
 *
 * usage: watch REPORT COMMAND...
 *
 * An argument that ends in @PID@ gets the process id there, for tools that need a directory for each rank. */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    for (int i = 2; i < count; i++) {
        char *mark = strstr(arguments[i], "@PID@");
        if (mark && !mark[strlen("@PID@")])
            snprintf(mark, sizeof "@PID@", "%05x", (unsigned)getpid() & 0xfffffU);
    }
    pid_t child;
    int status;
    struct rusage usage;
    double start = now();
    int error = posix_spawnp(&child, arguments[2], NULL, NULL, arguments + 2, environ);
    if (error || wait4(child, &status, 0, &usage) < 0) {
        fprintf(stderr, "cannot run %s: %s\n", arguments[2], strerror(error));
        return 127;
    }
    double end = now();
    FILE *report = fopen(arguments[1], "a");
    if (!report)
        return 1;
    fprintf(report, "%.9f %.9f %.6f %ld\n", start, end, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss);
    if (fclose(report))
        return 1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
