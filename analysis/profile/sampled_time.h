/* Dividing measured time by samples: among the functions below a call path, and into time in user code, in the kernel,
 * blocked and waiting for a CPU. On each thread the parts of a path's self time add up to what was measured, unless
 * far too few samples came. */
#pragma once

#include "profile.h"

/* Before the pass over the profile, whose rows of time then hold the estimates. */
void divide_self_times(struct profile *profile);

/* The samples of the paths from `first` to before `end`. */
#define FOR_SAMPLES(sample, profile, first, end)                                                           \
    for (const struct sample *sample =                                                                     \
             (profile)->sample_starts ? (profile)->samples.items + (profile)->sample_starts[first] : NULL; \
         sample && sample < (profile)->samples.items + (profile)->sample_starts[end]; sample++)

/* An amount for each thread, in those of the paths from `first` to before `end` whose activity is among `activities`.
 * The caller frees it. */
double *new_amount_row(const struct profile *profile, def_id first, def_id end, unsigned activities,
                       enum amount amount);

/* By estimate: the path whose self time its samples are, or NO_ID if it has none. The caller frees them. */
def_id *new_estimate_paths(const struct profile *profile);

/* Whether much of the path's total time comes from samples. */
bool is_estimated(const struct path *path);
bool is_function_estimated(const struct function *function);
