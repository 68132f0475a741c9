/* Clang has no list of what gets no hooks.
 *
 * With `after_inlining`, it hooks what is left once it has inlined. So the functions that are to be seen are named to
 * it as never to be inlined, and the short ones are left to its inliner. What must have no hooks in any case gets an
 * attribute, in a copy that Clang reads in place of the user's file and under that file's name.
 */
#pragma once

#include "survey.h"

void clang_add_options(struct words *options, const struct survey *survey, bool after_inlining);
