/* The calls of one row of the timeline, in bounded memory.
 *
 * Every call is kept as it was until the row is coarsened. From then on, a call that is shorter than `quantum` loses
 * its callees, and neighbours that together are that short become one *merged box*. A longer call always keeps its own
 * start and end. Times are nanoseconds. */
#pragma once

#include "activity.h"
#include "definitions.h"
#include "packing.h"

struct merged {
    uint64_t calls; /* without their callees */
    int64_t longest;
    bool is_uniform;           /* all are of one region */
    float shares[SHARE_COUNT]; /* the time within them; that between them is their caller's */
};

struct call {
    int64_t start, end;
    struct merged *merged; /* NULL for a single call with all of its callees */
    def_id region;         /* of the longest, if merged */
    uint32_t depth : 28, share : 4;
};

/* Starts zeroed. */
struct calls {
    ARRAY(struct call) list; /* each after its callees */
    size_t merged_count;
    int64_t quantum;
};

/* When the call has ended. */
void calls_add(struct calls *calls, struct call call);

/* Raises the quantum. False if it cannot rise. */
bool calls_coarsen(struct calls *calls);
void calls_free(struct calls *calls);

/* Its size, in single calls. */
static inline size_t calls_weight(const struct calls *calls)
{
    return calls->list.count + calls->merged_count;
}

/* Starts zeroed but for `name_of`. The rows follow each other. */
struct packed_calls {
    struct writer shapes, times, mixes;
    uint32_t *name_of;        /* by region: one more than its index in `names` */
    ARRAY(struct call) names; /* the first call of each region */
};

void calls_pack(const struct calls *calls, struct packed_calls *packed);
