/* The machine code that a profile holds, with the samples of the selected ranks. It lasts until the command ends.
 *
 * The profile has samples by address only for the whole job. A selection of ranks takes of each the share that those
 * ranks have of its source line. */
#pragma once

#include "hash_table.h"
#include "hot_function.h"
#include "samples.h"

struct profile_code {
    const struct profile *profile;
    struct machine_code stored;
    ARRAY(struct hot_function) functions; /* those that compute, not yet analysed */
    const char *problem;                  /* why there are none, if the profile is to blame */
    unsigned cpu_vector_bits;             /* the least of the ranks'; 0 if it is not known */
    def_id *paths;                        /* by estimate */
    const char *miss_counter;             /* of the last level of cache, or NULL */
    const double *misses;                 /* by path */
    struct hash_table lines;
    bool has_lines;
};

struct profile_code *code_of(const struct profile *profile);

#define FOR_HOT_FUNCTIONS(function, code)                         \
    for (struct hot_function *function = (code)->functions.items; \
         function && function < (code)->functions.items + (code)->functions.count; function++)

/* The call path in whose self time a sample counts, or NO_ID. `sample` may be NULL. */
def_id path_of_sample(const struct profile_code *code, const struct code_sample *sample);

/* The name of the function that holds a loop in the source, as the table of lines has it. */
const char *function_of_loop(const struct profile_code *code, const struct hot_loop *loop);

/* Whether the user can compile it anew: it is no part of Python or an installed package. */
bool is_rebuildable(const struct profile_code *code, const struct hot_function *function);

/* The instructions of a hot line. NULL unless nearly all of its samples fell in code that was decoded. */
const struct mix *mix_of_line(struct profile_code *code, const struct spot *line);

/* The width of most of the packed arithmetic; NaN if there is none, or the width is not known. */
double vector_bits_of(const struct profile_code *code, const struct mix *mix);
