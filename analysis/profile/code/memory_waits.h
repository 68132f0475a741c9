/* Whether a loop waits for memory, by the hardware counters of the measured call path around it. */
#pragma once

#include "profile_code.h"

struct memory_waits {
    enum { WAITS_UNCOUNTED, WAITS_UNCLEAR, WAITS_NOT, WAITS_FOR_MEMORY } verdict;
    const char *counter;
    double misses_per_second; /* of a thread */
};

struct memory_waits memory_waits_of(const struct profile_code *code, const struct hot_loop *loop);

/* A sentence that gives the verdict and its evidence, or says how to get them. */
const char *memory_waits_text(struct memory_waits waits);
