/* instr-score --where: the open call path of every thread, as it was last saved. */
#pragma once

#include "problem.h"

bool print_where(const char *directory, struct problem *problem);
