/* The stand-in for libgomp deals out the iterations of dynamic loops itself, so it is the one to tell the adapter. */
#pragma once

#include "adapter.h"

INSTR_EXPORT void instr_openmp_loop(bool begins);
