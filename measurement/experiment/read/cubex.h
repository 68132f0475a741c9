/* Reads a CUBE4 profile, ours or another tool's. Opening reads the definitions and checks the layout of all values; a
 * row, which has one value for each location, is read from the file each time it is asked for.
 *
 * Ids      Regions and locations keep the file's. Call paths are in pre-order, so a subtree's ids are consecutive;
 *          there may be several roots, or none. An accelerator's locations belong to the process that created it.
 *          There is at least one location. KIND_ROW stays empty: ask cubex_has_row.
 * Metrics  Those without stored numbers (derived ones, histograms, scaling functions) are left out. Of a TAU_ATOMIC
 *          value the sum is read, and of COMPLEX, RATE and NDOUBLES the first number.
 * Text     Valid UTF-8, but it may hold control characters.
 * Threads  One at a time.
 * Failure  Problems name the file. read_limits.h says what is refused for its size.
 */
#pragma once

#include "definitions.h"
#include "problem.h"

struct cubex;

struct cubex *cubex_open(const char *path, struct problem *problem);

/* Takes over `file`, a regular file, and closes it on failure too. `name` stands for it in problems. */
struct cubex *cubex_open_file(int file, const char *name, struct problem *problem);
void cubex_close(struct cubex *cubex);

const char *cubex_name(const struct cubex *cubex);
const struct definitions *cubex_definitions(const struct cubex *cubex);

/* The value of a top-level attribute such as "Creator", or of the program region's one below. NULL if it is absent. */
const char *cubex_attribute(const struct cubex *cubex, const char *key);
#define CUBEX_ARGUMENT_COUNT "Score-P::ProgramArguments::numberOfArguments"

/* The bytes of a member of the archive that is our own, which the caller frees. None if it is absent. */
bool cubex_read_member(const struct cubex *cubex, const char *name, char **bytes, size_t *size,
                       struct problem *problem);

/* By unique name. NO_ID if there is none; the functions below take that as a metric that is 0 everywhere. */
def_id cubex_metric(const struct cubex *cubex, const char *name);

/* The id after the last in a call path's subtree. So its children are `callpath + 1`, then that one's end, and so on
 * while they are below its own end. */
def_id cubex_subtree_end(const struct cubex *cubex, def_id callpath);

/* A row that is not stored reads as zeros. */
bool cubex_has_row(const struct cubex *cubex, def_id metric, def_id callpath);

/* The row as it is stored, in the metric's value type. */
bool cubex_read(struct cubex *cubex, def_id metric, def_id callpath, union value *values, struct problem *problem);

/* The same as real numbers. A counter that wrapped to just under 2^64 gives the small negative number that it is. */
bool cubex_read_real(struct cubex *cubex, def_id metric, def_id callpath, double *values, struct problem *problem);

/* The exclusive value: for an inclusive metric, the children's rows are read too, and subtracted. */
bool cubex_read_exclusive(struct cubex *cubex, def_id metric, def_id callpath, double *values, struct problem *problem);
