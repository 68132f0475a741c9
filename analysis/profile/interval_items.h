/* Turns the items of one process's history into times by call path and by share. */
#pragma once

#include "history_read.h"
#include "profile.h"

/* From the file's ids to the profile's paths. */
struct item_paths {
    def_id *of_stored, *of_estimates;
    size_t estimate_count;
};

struct item_paths item_paths_of(const struct profile *profile); /* lasts until the command ends */

struct path_part {
    def_id path;
    double seconds, faults;
};

struct divided_interval {
    double shares[SHARE_COUNT + 1];
    double team_seconds;                /* in any share but the last */
    double mpi, uncounted;              /* of the primary thread */
    double useful, net_work, preempted; /* as in a rank_interval */
    size_t part_count;
    struct path_part parts[3 * MOST_ITEMS]; /* by its own items, and its neighbours' */
};

/* Divides all intervals of the process that was read last. */
void divide_intervals(const struct profile *profile, const struct rank *rank, const struct item_paths *paths,
                      const struct histories *process, struct divided_interval divided[MOST_INTERVALS]);
