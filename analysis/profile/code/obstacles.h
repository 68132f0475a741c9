/* What in an innermost loop's code stands in the way of vectorising it.
 *
 * The body is followed as if all of its blocks ran in turn. Pointers that the code does not derive from each other are
 * taken for different arrays, so a dependence through memory may be missed. */
#pragma once

#include "control_flow.h"

/* (name, what the table `loops` calls it). A compiler cannot overcome those up to CALL. */
#define OBSTACLES(ROW)                \
    ROW(RECURRENCE, "recurrence")     \
    ROW(EARLY_EXIT, "early exit")     \
    ROW(VOLATILE, "volatile")         \
    ROW(LONG_DOUBLE, "long double")   \
    ROW(HOOK, "instr's hooks")        \
    ROW(CALL, "call")                 \
    ROW(MATHS_CALL, "maths call")     \
    ROW(ERRNO, "errno")               \
    ROW(SUM, "sum")                   \
    ROW(OTHER_REDUCTION, "reduction") \
    ROW(BRANCHES, "branches")         \
    ROW(GATHER, "indirect access")    \
    ROW(STRIDE, "strided access")

#define OBSTACLE_ID(name, text) OBSTACLE_##name,
enum obstacle { OBSTACLES(OBSTACLE_ID) OBSTACLE_COUNT };
#define OBSTACLE(name) (1U << OBSTACLE_##name)
#define LASTING_OBSTACLES (2 * OBSTACLE(CALL) - 1)

struct obstacles {
    unsigned set;
    unsigned branches;
    const struct callee *maths; /* one that it calls: without a vector form, if there is such a one */
    bool has_arrays;            /* some address moves */
    bool moves_vectors;         /* to or from memory */
    bool stores_sum;            /* to memory, in each iteration */
};

struct obstacles find_obstacles(const struct control_flow *flow, const struct natural_loop *loop);

/* "sum, branches", or NULL for none. */
const char *obstacles_text(unsigned set);
