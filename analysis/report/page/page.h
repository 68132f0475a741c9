/* The HTML page: share/report's files and one experiment's data, in one file. */
#pragma once

#include "packing.h"
#include "profile.h"

void write_page(const struct profile *profile, const char *file);

/* The parts of the page's data. share/report's scripts are their only reader. Each has a budget, so that the page of
 * any experiment stays under 10 MB. */

/* A name, cut if it is very long. */
json_t *page_name(const char *name);

/* The share in whose colour an activity is drawn. */
enum share drawn_share(enum activity activity);

/* The call tree with each path's spread. `places` gets each path's index in it, or that of the nearest caller that was
 * kept. */
json_t *new_tree_data(const struct profile *profile, uint32_t *places);

/* Each view's tables. */
json_t *new_table_data(const struct profile *profile, const uint32_t *places);

/* The history, or {"missing": why}. */
json_t *new_history_data(const struct profile *profile);

/* The trace, in as much detail as fits `room` bytes. {"missing": why} without one. */
json_t *new_timeline_data(const struct profile *profile, size_t room);

/* The timeline's waits and critical path, packed. Null without instr-analyze. */
json_t *new_analysis_data(const struct profile *profile);

/* The files of share/report, which the build puts into the command. */
extern const char page_template[], page_style[], page_scripts[];
