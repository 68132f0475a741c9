/* Library routines that libomp lacks or answers differently, and Fortran forms that fit no row of entries.def. */
#include "tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BOTH_LANGUAGES(version, result, name, value) \
    ENTRY(version, result, name, void)               \
    {                                                \
        return value;                                \
    }                                                \
    FORTRAN_ONLY(version, result, name)
#define FORTRAN_ONLY(version, result, name) \
    ENTRY(version, result, name##_, void)   \
    {                                       \
        return name();                      \
    }

static double seconds(int (*read)(clockid_t, struct timespec *))
{
    struct timespec time;
    read(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* libomp's clock follows the date, in microseconds. */
BOTH_LANGUAGES("OMP_2.0", double, omp_get_wtime, seconds(clock_gettime))
BOTH_LANGUAGES("OMP_2.0", double, omp_get_wtick, seconds(clock_getres))

FORTRAN_ONLY("OMP_1.0", int, omp_get_num_procs)
FORTRAN_ONLY("OMP_3.1", int, omp_in_final)
FORTRAN_ONLY("OMP_4.0", int, omp_get_proc_bind)
FORTRAN_ONLY("OMP_4.5", int, omp_get_place_num)
FORTRAN_ONLY("OMP_4.5", int, omp_get_partition_num_places)

/* Programs size arrays by these, and libomp's limit is INT_MAX. */
static int within_supported_levels(int levels)
{
    return start_up.imitates && levels > UINT8_MAX ? UINT8_MAX : levels;
}

BOTH_LANGUAGES("OMP_3.0", int, omp_get_max_active_levels,
               within_supported_levels(LIBOMP_QUERY(omp_get_max_active_levels)))
BOTH_LANGUAGES("OMP_5.0.1", int, omp_get_supported_active_levels,
               within_supported_levels(LIBOMP_QUERY(omp_get_supported_active_levels)))

/* Code with no target construct runs on the host. */
BOTH_LANGUAGES("OMP_4.0", int, omp_is_initial_device, true)

ENTRY("OMP_3.0", void, omp_set_schedule, int kind, int chunk)
{
    task_will_change_setting();
    ORIGINAL(omp_set_schedule)(kind, chunk);
}

/* A hard pause would make libomp read the program's environment again, and drop its tool. */
enum { SOFT_PAUSE = 1 };

ENTRY("OMP_5.0", int, omp_pause_resource_all, int kind)
{
    (void)kind;
    if (LIBOMP_QUERY(omp_get_level))
        return -1;
    ORIGINAL(omp_pause_resource_all)(SOFT_PAUSE);
    return 0;
}

ENTRY("OMP_5.0", int, omp_pause_resource_all_, const int32_t *kind)
{
    return omp_pause_resource_all(*kind);
}

/* The error directive. A length of -1 means that the message is a C string. */

static void announce(const char *severity, const char *message, size_t length)
{
    int shown = !message ? 0 : (int)(length == (size_t)-1 ? strlen(message) : length);
    fprintf(stderr, "\nlibgomp: %serror directive encountered%s%.*s\n", severity, message ? ": " : "", shown,
            message ? message : "");
}

ENTRY("GOMP_5.1", void, GOMP_warning, const char *message, size_t length)
{
    announce("", message, length);
}

ENTRY("GOMP_5.1", void, GOMP_error, const char *message, size_t length)
{
    announce("fatal error: ", message, length);
    exit(EXIT_FAILURE);
}

/* Fortran, with integers of either size */

/* Turns `count` numbers of 4 bytes into numbers of `size` bytes, where they are. */
static void widen(void *numbers, int count, size_t size)
{
    while (size == sizeof(int64_t) && count-- > 0) {
        int32_t narrow;
        memcpy(&narrow, (int32_t *)numbers + count, sizeof narrow);
        memcpy((int64_t *)numbers + count, &(int64_t){narrow}, size);
    }
}

#define FOR_INTEGERS(integer, suffix)                                                           \
    ENTRY("OMP_3.0", void, omp_set_schedule##suffix, const int32_t *kind, const integer *chunk) \
    {                                                                                           \
        omp_set_schedule(*kind, (int)*chunk);                                                   \
    }                                                                                           \
    ENTRY("OMP_3.0", void, omp_get_schedule##suffix, int32_t *kind, integer *chunk)             \
    {                                                                                           \
        omp_get_schedule(kind, (int *)chunk);                                                   \
        *kind &= INT32_MAX; /* Fortran is not told of the monotonic modifier */                 \
        widen(chunk, 1, sizeof *chunk);                                                         \
    }                                                                                           \
    ENTRY("OMP_4.5", void, omp_get_place_proc_ids##suffix, const integer *place, integer *cpus) \
    {                                                                                           \
        omp_get_place_proc_ids((int)*place, (int *)cpus);                                       \
        widen(cpus, omp_get_place_num_procs((int)*place), sizeof *cpus);                        \
    }                                                                                           \
    ENTRY("OMP_4.5", void, omp_get_partition_place_nums##suffix, integer *places)               \
    {                                                                                           \
        omp_get_partition_place_nums((int *)places);                                            \
        widen(places, omp_get_partition_num_places(), sizeof *places);                          \
    }

FOR_INTEGERS(int32_t, _)
FOR_INTEGERS(int64_t, _8_)
