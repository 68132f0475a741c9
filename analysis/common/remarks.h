/* What a reader must know before trusting an experiment's numbers: that the run is not complete, which ranks' data end
 * when, what was throttled, and the runtime's notes. */
#pragma once

#include "experiment.h"

/* Prints a blank line and then lines that start with "# ", or nothing if there is nothing to say. */
void print_remarks(FILE *out, const struct experiment *experiment);
