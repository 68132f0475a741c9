/* The lists that run.json keeps for each rank, summed over the selected ranks. */
#pragma once

#include "study.h"

/* The entries of `list`, such as "files" or "samples.lines", that agree in the members named in `keys`, which ends in
 * NULL, become one. Its numbers are the sums, and it gains "ranks", the number of ranks that have it, and
 * "most_seconds" and "most_rank" from the entry with the largest "seconds". Gives a list that the caller releases. */
json_t *new_tally(const struct study *study, const char *list, const char *const *keys);

static inline double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

#define FOR_LIST(item, list)                                                            \
    for (size_t item##_index = 0; item##_index < json_array_size(list); item##_index++) \
        for (const json_t *item = json_array_get(list, item##_index); item; item = NULL)

/* Tallies know no call paths. Whether a function of this name occurs in the selected subtree comes nearest. */
bool is_function_selected(const struct study *study, const char *name);

/* For a table that --under cannot narrow: a note that says so, if it was given. */
const char *whole_run_note(const struct study *study);
