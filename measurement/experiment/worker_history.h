/* A worker's history, as a part of its rank's. */
#pragma once

#include "snapshot.h"

/* Adds its time and its traffic to the rank's intervals that they overlap. `nodes` and `frames` say where the worker's
 * have gone. Its memory is left out, as most of that may be shared with the rank. */
void add_worker_history(struct snapshot *rank, const struct snapshot *worker, const uint32_t *nodes,
                        const uint32_t *frames);
