/* Reads the histories in a profile's archive, process by process: see history.h. */
#pragma once

#include "cubex.h"
#include "history.h"

struct histories {
    const struct cubex *profile;
    char *bytes;
    struct reader first, next;

    /* Of the process that was read last. Ids and call paths are checked, but estimates are not. */
    uint32_t rank;
    ARRAY(struct history_place) places;
    struct history history;
    uint64_t end;
    struct reader encoded;
};

/* A profile without any is no failure. Free `histories` either way. */
bool histories_open(struct histories *histories, const struct cubex *profile, struct problem *problem);

/* False at the end, and if the next one is damaged: then `next.failed` is set. */
bool histories_next(struct histories *histories);

/* The same in two steps: the first reads no intervals, and the second may be left out. */
bool histories_next_head(struct histories *histories);
bool histories_read_intervals(struct histories *histories);

void histories_rewind(struct histories *histories);
void histories_free(struct histories *histories);
