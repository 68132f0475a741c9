/* The critical path, found going forwards.
 *
 * Each location knows the path that would be critical if the run ended with it now. That is a list of links, from the
 * last back to the first, and a location that has waited takes over the list of its cause. So the lists form a tree,
 * most of whose branches are soon abandoned. Condensing drops those and sums up each stretch between two forks, which
 * leaves a size that does not depend on the length of the trace.
 */
#pragma once

#include "alloc.h"
#include "definitions.h"

typedef uint32_t path_id; /* a path, named by its last link */
#define NO_PATH UINT32_MAX

/* A link is time spent in a severity, or a hop to a location at some time. */
#define PATH_HOP (1U << 31)

enum { MOST_SEGMENTS = 8000 };

struct link {
    path_id previous;
    uint32_t subject;
    int64_t ticks;
};

typedef ARRAY(struct link) link_list;

/* Starts zeroed but for `trace_length`. */
struct paths {
    link_list links, spare;
    size_t limit; /* beyond which it is time to condense */
    int64_t trace_length, resolution;
};

static inline path_id path_extend(struct paths *paths, path_id path, uint32_t subject, int64_t ticks)
{
    PUSH(&paths->links, (struct link){path, subject, ticks});
    return (path_id)paths->links.count - 1;
}

/* Keeps only the paths that `ends` point to, and changes those. `subjects` is above every severity in use. */
void paths_condense(struct paths *paths, path_id *const *ends, size_t end_count, size_t subjects);

struct segment {
    def_id location;
    int64_t start, end;
    int64_t own_end; /* from here to `end`, shorter segments have been joined to it */
};

struct segments {
    ARRAY(struct segment) list;
    int64_t resolution; /* 0 if none were joined */
};

/* The segments of a path that ends at `end_time`. */
struct segments path_segments(struct paths *paths, path_id path, int64_t end_time);
