/* What instr-analyze measured in the trace, if it has left its files in the experiment directory. */
#pragma once

#include "study.h"

/* Fills in the study's `analysis`, and with it `waits` and `delay_costs`. Files that cannot be used give a note. */
void read_waits(struct study *study);
