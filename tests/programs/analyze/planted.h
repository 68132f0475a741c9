/* Planted delays, and the program's own record of when things happened. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNSEEN __attribute__((no_instrument_function)) static inline
#define PHASE __attribute__((noinline)) void

enum { DELAY = 200 /* ms */, MOST_RECORDS = 64 };

static struct record {
    const char *name;
    int who;
    double enter, exit;
} records[MOST_RECORDS];
static _Atomic int record_count;

UNSEEN double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

UNSEEN void nap(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (milliseconds && nanosleep(&left, &left) != 0) {
    }
}

UNSEEN void record(const char *name, int who, double enter)
{
    records[record_count++] = (struct record){name, who, enter, now()};
}

#define TIMED(who, call)              \
    do {                              \
        double enter = now();         \
        call;                         \
        record(__func__, who, enter); \
    } while (0)

UNSEEN void write_records(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "times.%d", rank);
    FILE *file = fopen(name, "w");
    for (int i = 0; i < record_count; i++)
        fprintf(file, "%s %d %.9f %.9f\n", records[i].name, records[i].who, records[i].enter, records[i].exit);
    fclose(file);
}
