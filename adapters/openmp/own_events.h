/* The stand-in for libgomp deals out dynamic loops and keeps its own locks, so it is the one to tell the adapter. */
#pragma once

#include "adapter.h"

INSTR_EXPORT void instr_openmp_loop(bool begins);

/* For a critical section, or else an atomic one. */
enum exclusion_step { EXCLUSION_WANTED, EXCLUSION_TAKEN, EXCLUSION_GIVEN_UP };
INSTR_EXPORT void instr_openmp_exclusion(enum exclusion_step step, bool is_critical, const void *lock);
