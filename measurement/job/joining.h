/* How a process becomes a rank of its job, inside MPI_Init. */
#pragma once

#include "transport.h"

/* Collective, at the job's end: compares the clocks once more. NULL if the ranks do not merge by messages. */
const struct transport *joining_meet_again(void);
