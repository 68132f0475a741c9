/* What the summary says of a job as a whole. */
#pragma once

#include "study.h"

/* The members "job", "time", "efficiency", "overhead", "sampled" and "notes" of the summary's JSON, which the screen
 * and the page show as well. What was not recorded is null. The caller releases it. */
json_t *new_job_figures(const struct study *study);
