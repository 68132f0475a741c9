/* The attribute that keeps one function's hooks away, as an insertion into its source. */
#pragma once

#include "overlay.h"
#include "survey.h"

/* Without a file if the function's name comes out of a macro, or no place for it is certain. */
struct insertion mark_of(const struct survey *survey, const struct function *function);
