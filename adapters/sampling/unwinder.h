/* The sampler's side of instr_unwind. */
#pragma once

#include <stdbool.h>

/* Loads libunwind. False, after a warning, if stacks cannot be walked. */
bool unwinder_start(void);
