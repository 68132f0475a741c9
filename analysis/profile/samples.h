/* The functions and source lines that samples found. */
#pragma once

#include "profile.h"

/* The CPU time that all samples of the selected ranks stand for. */
double sampled_seconds(const struct profile *profile);

enum { LEAST_HITS = 10 }; /* fewer are noise */

bool is_own_library(const char *module);

/* A function that samples found under a call path. */
struct sampled {
    const char *function, *module;
    def_id path;
    double cpu_seconds;
    double share; /* of the path's self time, which also holds sleep, and waiting for a CPU */
};

struct sampled_list {
    struct sampled *items;
    size_t count, capacity;
};

/* It lasts until the command ends. */
struct sampled_list sampled_by_path(const struct profile *profile);

/* The samples of the selected ranks at one place in the code. What a list does not tell apart is that of any of them.
 */
struct spot {
    const char *function, *inlined_into, *module, *file; /* "" if there is none */
    uint32_t line;
    double seconds, hits;
};

struct spots {
    struct spot *items;
    size_t count, capacity;
};

/* A copy of a function is its code within one other. A list starts with its hottest, and lasts until the command ends.
 */
enum spot_list { SPOTS_BY_LINE, SPOTS_BY_COPY, SPOTS_BY_FUNCTION, SPOTS_BY_MODULE };
struct spots spots_of(const struct profile *profile, enum spot_list list);
#define FOR_SPOTS(spot, spots) \
    for (const struct spot *spot = (spots).items; spot && spot < (spots).items + (spots).count; spot++)

/* Whether it is named as sources are, and is there. */
bool is_source(const char *file);

/* A line of a source file without its indentation, or NULL if it cannot be read. */
const char *source_line(const char *file, uint32_t line);
