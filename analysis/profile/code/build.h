/* How a function was compiled: by the flags that its compiler has recorded, and by what its code shows. */
#pragma once

#include "control_flow.h"

struct build {
    enum { COMPILER_UNKNOWN, COMPILER_GCC, COMPILER_CLANG } compiler;
    int version;       /* the major one */
    bool is_fortran;   /* as far as the producer tells */
    const char *flags; /* NULL if they were not recorded */
    const char *level; /* such as "-O2"; NULL if it is not known */
    bool is_unoptimised;
    enum check check; /* that was asked for throughout */
};

/* `flow` is NULL for code that could not be decoded. */
struct build build_of(const char *producer, const struct control_flow *flow);

/* The last recorded flag that matches a pattern of fnmatch's, with FNM_EXTMATCH; else NULL. */
const char *build_flag(const struct build *build, const char *pattern);

/* "with -O3 in place of -O2" or the like, if the flags are known to leave even a simple loop scalar; else NULL. */
const char *missing_vector_flags(const struct build *build);
