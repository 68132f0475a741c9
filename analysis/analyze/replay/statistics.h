/* The distribution of each pattern's instances, and its longest waits, in memory of a fixed size. */
#pragma once

#include "definitions.h"
#include "patterns.h"

enum { WORST_INSTANCES = 5, LONGEST_WAITS = 2000 };

struct wait_state {
    int64_t duration, enter, exit;
    uint32_t severity;
    def_id cause; /* a location, or NO_ID */
    enum pattern pattern;
};

struct distribution {
    uint64_t count;
    int64_t least, most;
    double sum, squares;
    uint64_t *histogram;
    struct wait_state worst[WORST_INSTANCES]; /* longest first; unused ones have no duration */

    /* Each pattern has its own, so that a frequent one cannot crowd out the others. */
    struct wait_state *longest; /* a heap, shortest first, in which unused ones have no duration; or NULL */
    uint64_t offered;
};

/* Starts zeroed. */
struct statistics {
    struct distribution patterns[PATTERN_COUNT];
};

void count_instance(struct statistics *statistics, const struct wait_state *instance);
void offer_wait(struct statistics *statistics, const struct wait_state *wait);

/* Within 2% of the value below which `share` of the instances lie. */
double quantile(const struct distribution *distribution, double share);
