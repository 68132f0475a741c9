/* GCC's lists of what gets no hooks.
 *
 * GCC leaves out every function whose name, or whose file's, contains an entry. So an entry is made only if it is in
 * no name of a function that stays. Failing that, the function gets a mark where it can.
 */
#pragma once

#include "marks.h"

struct exclusion {
    const char *entry; /* for the list of functions */
    const char *file;  /* may go into the list of files instead, or NULL */
    const char *label; /* the function for the user, or NULL if it may not even exist */
    enum verdict verdict;
    struct insertion mark; /* without a file if it cannot have one */
};

/* Starts zeroed, and collects from all sources of one compile. */
struct exclusions {
    ARRAY(struct exclusion) wanted;
    struct words kept_names, kept_files, system_directories;
    struct words own_paths; /* of the sources, and of the directories that the command names for headers */
    bool may_mark;
    struct words unseen_names; /* each with a < after it, as it may be a template */
};

/* For a C or C++ source, surveyed or not: leaves out the functions of system headers. */
void exclusions_from_command(struct exclusions *exclusions, const struct build *build, const struct source *source);
void exclusions_from_survey(struct exclusions *exclusions, const struct survey *survey, const struct source *source,
                            bool leave_out_short);
void exclusions_from_fortran(struct exclusions *exclusions, const struct selection *selection,
                             const struct source *source);
void exclusions_add_options(struct words *options, struct exclusions *exclusions);

/* The longest piece of a function's gcc_name that GCC is sure to print in one piece. */
const char *exclusion_entry(const char *gcc_name);
