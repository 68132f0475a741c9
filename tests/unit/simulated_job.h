/* The processes of a job as threads of this one, for testing and timing the merge. */
#pragma once

#include "transport.h"

/* The network that the job's time is reckoned for. */
#define SIMULATED_LATENCY 2e-6
#define SIMULATED_BYTES_PER_SECOND 1e10

/* Runs `work` for every rank. Gives the seconds that it would take with a CPU for each. */
double simulate_job(int ranks, void (*work)(const struct transport *transport, void *data), void *data);

/* Leaves what the calling rank has done so far out of that time. */
void simulated_clock_reset(void);
