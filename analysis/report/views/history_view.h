/* The view `history`, and the phases that it shares with the summary. */
#pragma once

#include "intervals.h"
#include "view_table.h"

enum { HISTORY_INTERVALS, HISTORY_PHASES, HISTORY_FUNCTIONS };
enum { HISTORY_FUNCTION_COLUMN = 2 };

/* The seconds that --from and --to leave. */
struct time_range {
    double from, to;
};
struct time_range selected_range(const struct profile *profile);

static inline bool is_in_history(const struct path *path)
{
    return path->is_selected && path->activity != ACTIVITY_UNCOUNTED;
}

bool is_worth_a_chart(const struct profile *profile, enum byte_count count);
const char *history_note(const struct profile *profile);

/* Why there is little or nothing to show, or NULL. */
const char *history_gap(const struct profile *profile);

/* A function's self time in each interval, as far as its paths are selected. */
void function_series(const struct profile *profile, const struct function *function,
                     double seconds[MOST_REPORTED_INTERVALS]);

/* The indices of the functions that have any, by falling self time in the range, and NO_ID. The caller frees them. */
def_id *new_function_order(const struct profile *profile, struct time_range range);

/* `set_up`, `steady` and `end`, each null if the run has none. JSON's null if the steady state is not known. */
json_t *new_phase_figures(const struct profile *profile);

/* One sentence on those, or "" if it would say nothing. */
const char *phases_text(const json_t *phases);

void print_history(const struct profile *profile, const struct tables *tables);
