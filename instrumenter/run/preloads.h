/* The libraries that measure a program which was not rebuilt. What cannot be measured is left out, with a message. */
#pragma once

#include "program.h"

enum extra { EXTRA_IO = 1, EXTRA_MEMORY = 2 };

/* In the order of loading. Those that the program is linked to already are not added again. */
struct words preloads_for(const struct program *program, unsigned extras);

/* Like tell(), on one rank of a job. */
#define tell_once(...) (speaks_for_job() ? tell(__VA_ARGS__) : (void)0)
