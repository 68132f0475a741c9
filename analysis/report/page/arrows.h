/* The messages, or the launches, of the timeline, in bounded memory.
 *
 * Where there are too many, the most frequent kinds are thinned out, so that a rare kind stays whole. Thinning goes by
 * id, so an arrow keeps both of its ends or none. */
#pragma once

#include "packing.h"
#include "walk.h"

struct arrow_end {
    struct message_end end; /* the call of a launch counts as a send */
    int64_t time;
    uint32_t row, kind;
};

/* Starts zeroed but for `most_ends`. */
struct arrows {
    size_t most_ends;
    ARRAY(struct arrow_end) ends;
    struct arrow_kind *kinds;
    uint64_t offered; /* ends */
};

/* `rank` is the row's. A kind is a sender, a receiver and the magnitude of a size. */
void arrows_add(struct arrows *arrows, uint32_t row, uint32_t rank, int64_t time, const struct message_end *end);

/* Frees them. An end whose other one is not in the timeline is kept, with its peer's rank. */
json_t *arrows_pack(struct arrows *arrows);
