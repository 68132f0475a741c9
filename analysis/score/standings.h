/* Where each thread of a job stands, from its snapshots. */
#pragma once

#include "part.h"

struct standing {
    uint32_t rank, thread;
    def_id path;    /* in the part; NO_ID if the thread is idle or has ended */
    double seconds; /* in the innermost visit */
    bool is_waiting;
    int32_t peer, tag;
};

struct standings {
    struct part part;
    ARRAY(struct standing) threads; /* by rank and number */
};

/* Starts zeroed. Free it whatever the result. */
bool standings_read(struct standings *standings, const char *directory, struct problem *problem);
void standings_free(struct standings *standings);
