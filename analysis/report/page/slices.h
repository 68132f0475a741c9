/* One thread's time as a row of slices, each with the call path that ran in it, in bounded memory.
 *
 * The row is exact until it outgrows its budget. From then on, runs of slices shorter than `quantum` become mixed ones
 * of about that length, which keep their longest-running path and their time by share. */
#pragma once

#include "activity.h"
#include "definitions.h"

struct slice {
    int64_t length;
    def_id path; /* 0 is idle time */
    bool is_mixed;
    float shares[SHARE_COUNT]; /* nanoseconds */
};

/* Starts zeroed but for the first two. */
struct slices {
    size_t budget;
    int64_t expected_length; /* of the whole row */

    int64_t quantum;
    ARRAY(struct slice) done;
    struct slice open;
    ARRAY(int64_t) open_lengths; /* by path */
    ARRAY(def_id) open_paths;
};

void slices_add(struct slices *slices, int64_t length, def_id path, enum share share);

/* Afterwards `done` holds the whole row. */
void slices_finish(struct slices *slices);
void slices_free(struct slices *slices);
