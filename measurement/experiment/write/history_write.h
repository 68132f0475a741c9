/* Histories on their way from snapshots to the profile's archive: see history.h. */
#pragma once

#include "unify.h"

#include <stdio.h>

/* After the process's estimates. `paths` has the call path of each node of the snapshot. */
void add_history(struct local_experiment *local, struct local_process *process, const struct snapshot *snapshot,
                 const def_id *paths);

/* Collective. Only rank 0 has a file. False without memory. */
bool history_write(const struct local_experiment *local, const struct unified *unified,
                   const struct transport *transport, FILE *file);
