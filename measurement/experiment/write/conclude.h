/* Turning a job's parts into the files of its experiment directory. */
#pragma once

#include "part.h"
#include "transport.h"

/* Collective. True on all processes once the profile, run.json and the manifest stand; the work directory is then
 * gone.
 *
 * Rank 0's `problem` is filled in whenever something went wrong, so also for a trace that is missing from a result that
 * is otherwise good. It is left as it is otherwise. */
bool conclude(struct part *part, const struct transport *transport, const char *directory, struct problem *problem);
