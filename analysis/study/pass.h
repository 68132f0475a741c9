/* The one pass over the profile's times and visits. */
#pragma once

#include "study.h"

/* Fills in the numbers of the study's paths, functions and threads. */
void measure_paths(struct study *study);
