/* The files that an experiment directory has from the start. */
#pragma once

#include "problem.h"

bool furnish_directory(struct problem *problem);

/* The record of the settings and the copy of the filter, unless they are there. */
bool furnish_settings(struct problem *problem);
