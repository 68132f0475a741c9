/* The files that an experiment directory has from the start. */
#pragma once

#include "filter.h"
#include "problem.h"

void furnish_use_filter(const struct filter *filter);

bool furnish_directory(struct problem *problem);

/* The record of the settings and the copy of the filter, unless they are there. */
bool furnish_settings(struct problem *problem);
