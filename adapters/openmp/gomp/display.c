/* OMP_DISPLAY_AFFINITY. libomp would write to stdout, and does not know the CPUs that threads end up on. */
#include "stand_in.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_LINE = 4096 };

static void print_cpus(FILE *out)
{
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof mask, mask);
    const char *separator = "";
    for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
        int first = cpu;
        while (CPU_ISSET_S(cpu, sizeof mask, mask))
            cpu++;
        if (cpu == first)
            continue;
        fprintf(out, cpu - first > 1 ? "%s%d-%d" : "%s%d", separator, first, cpu - 1);
        separator = ",";
    }
}

/* The length of the field for the CPUs at the start of `format`, or 0. */
static size_t cpus_field(const char *format)
{
    static const char name[] = "{thread_affinity}";
    if (*format != '%')
        return 0;
    size_t start = 1 + strspn(format + 1, ".0123456789");
    return format[start] == 'A'                               ? start + 1
           : strncmp(format + start, name, strlen(name)) == 0 ? start + strlen(name)
                                                              : 0;
}

/* libomp fills in the other fields. */
static void print_line(const char *format)
{
    char filled[LONGEST_LINE] = "", line[LONGEST_LINE];
    FILE *out = fmemopen(filled, sizeof filled - 1, "w");
    if (!out)
        return;
    while (*format) {
        size_t length = cpus_field(format);
        if (length)
            print_cpus(out);
        else
            fwrite(format, 1, length = strncmp(format, "%%", 2) == 0 ? 2 : 1, out);
        format += length;
    }
    fclose(out);
    ORIGINAL(ompc_capture_affinity)(line, sizeof line, filled);
    fprintf(stderr, "%s\n", line);
}

void display_affinity(void)
{
    static INSTR_THREAD_LOCAL int shown[3];
    int now[] = {LIBOMP_QUERY(omp_get_level), LIBOMP_QUERY(omp_get_num_threads), omp_get_place_num()};
    if (now[1] == 1 || memcmp(now, shown, sizeof now) == 0)
        return;
    memcpy(shown, now, sizeof now);
    int error = errno;
    const char *format = getenv("OMP_AFFINITY_FORMAT");
    print_line(format ? format : "level %L thread %i affinity %A");
    errno = error;
}
