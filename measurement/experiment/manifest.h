/* MANIFEST.md: what a person needs to know about an experiment directory. */
#pragma once

#include "output.h"

#include <stdint.h>
#include <time.h>

#define STATUS_RUNNING "running"
#define STATUS_COMPLETE "complete"
#define STATUS_PARTIAL "partial (%s)"

struct lines {
    const char **items;
    size_t count;
};

/* Whatever is zero is not known yet. */
struct manifest {
    const char *status;
    const char *const *command; /* ends in NULL */
    time_t start;
    double seconds;
    uint32_t ranks, fewest_threads, most_threads;
    struct lines hosts, throttled, notes;
};

/* It explains the files that are in `directory` at this time. */
bool manifest_write(const char *directory, const struct manifest *manifest, struct problem *problem);
