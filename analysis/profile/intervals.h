/* The histories of the selected ranks, on one axis of time. Times are seconds since the first rank of the job started.
 *
 * A call path's measured self time is divided by the interval's samples, as in the profile. Where the runtime has
 * pooled light paths, the samples alone divide their sum. */
#pragma once

#include "profile.h"

enum { MOST_REPORTED_INTERVALS = 256 };

enum byte_count { MPI_BYTES_SENT, MPI_BYTES_RECEIVED, IO_BYTES_READ, IO_BYTES_WRITTEN, BYTE_COUNTS };

/* Sums over the ranks. */
struct interval {
    double start, end;
    double shares[SHARE_COUNT + 1]; /* the last is uncounted time */
    double bytes[BYTE_COUNTS];
    double memory, most_memory; /* resident; the second of one rank. 0 if unknown */
};

struct rank_interval {
    float counted, mpi; /* of its primary thread */
    float net_work;     /* its threads' useful time, less their wait for a CPU */
    float preempted;    /* that wait, in all paths */
    float memory, anonymous, private;
};

/* Self time, as sums over the threads. */
struct path_interval {
    float seconds, net_seconds, faults;
};

/* When a path that a thread repeats had begun so many visits. */
struct step_mark {
    def_id path;
    uint32_t series; /* one path may have several */
    double time, visits;
};

struct intervals {
    uint32_t count; /* 0 without a history */
    struct interval items[MOST_REPORTED_INTERVALS];
    struct rank_interval *of_ranks;  /* by rank, then by interval */
    struct path_interval **of_paths; /* by path, then by interval; NULL for a path that is in none */
    ARRAY(struct step_mark) marks;   /* of the rank that works most, by series and time */
    bool has_storage_bytes;          /* the bytes of I/O are the kernel's, not those of measured calls */
    const char *problem;
};

/* Read on first use. It lasts until the command ends. */
const struct intervals *intervals_of(const struct profile *profile);

/* The same, but each interval has only the rank whose index `ranks` gives for it. */
const struct intervals *intervals_of_ranks(const struct profile *profile, const uint32_t *ranks);

static inline const struct rank_interval *row_of_rank(const struct intervals *intervals, uint32_t rank)
{
    return &intervals->of_ranks[(size_t)rank * intervals->count];
}

/* The part of an interval that lies between two times, from 0 to 1. */
static inline double part_between(const struct interval *interval, double from, double to)
{
    return ratio(larger(0, smaller(to, interval->end) - larger(from, interval->start)),
                 interval->end - interval->start);
}

struct path_interval path_between(const struct intervals *intervals, def_id path, double from, double to);

/* Of its memory, only the most that was anonymous. */
struct rank_interval rank_between(const struct intervals *intervals, uint32_t rank, double from, double to);

/* Each path's self time. The caller frees them. */
double *new_seconds_between(const struct profile *profile, double from, double to);
