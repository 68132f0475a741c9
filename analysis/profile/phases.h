/* The steady state of a run, and its steps. What comes before is set-up, and what comes after is the end. */
#pragma once

#include "intervals.h"

/* The marks of one repeated path. Both their times and their visits rise. */
struct steps {
    const struct step_mark *marks;
    size_t count; /* 0 if nothing counts the steps */
};

struct phases {
    bool is_known;
    double start, end; /* of the steady state */
    struct steps steps;
    double step_count; /* also of the same function's other loops */
};

struct phases phases_of(const struct profile *profile);

/* NaN for an interval without steps. */
double step_seconds_in(struct steps steps, const struct interval *interval);

static inline const struct step_mark *last_mark(struct steps steps)
{
    return &steps.marks[steps.count - 1];
}

/* From one of these steps' marks to a later one. */
static inline double step_seconds(const struct step_mark *from, const struct step_mark *to)
{
    return ratio(to->time - from->time, to->visits - from->visits);
}
