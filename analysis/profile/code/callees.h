/* What the name of a called function says of the code that calls it. */
#pragma once

#include <stdbool.h>

/* (name, what it is, how to build without it, the instructions that one check takes, the least share of the time that
 * it costs in code that was built with it). Those with a share hinder the optimiser throughout. */
#define CHECK_KINDS(ROW)                                                                          \
    ROW(BOUNDS, "Fortran's run-time checks", "Build without -fcheck and -fbounds-check", 2, 0.15) \
    ROW(ADDRESS, "AddressSanitizer", "Build without -fsanitize=address", 5, 0.4)                  \
    ROW(THREAD, "ThreadSanitizer", "Build without -fsanitize=thread", 2, 0.8)                     \
    ROW(MEMORY, "MemorySanitizer", "Build without -fsanitize=memory", 4, 0.5)                     \
    ROW(UNDEFINED, "UndefinedBehaviorSanitizer", "Build without -fsanitize=undefined", 3, 0.25)   \
    ROW(OVERFLOW, "checks for overflow", "Build without -ftrapv", 2, 0.1)                         \
    ROW(DEBUG_MODE, "libstdc++'s debug mode", "Build without -D_GLIBCXX_DEBUG", 3, 0.5)           \
    ROW(LIBRARY, "libstdc++'s assertions", "Build without -D_GLIBCXX_ASSERTIONS", 3, 0)           \
    ROW(ASSERT, "assertions", "Build with -DNDEBUG", 2, 0)

#define CHECK_ID(name, what, advice, instructions, share) CHECK_##name,
enum check { CHECK_NONE, CHECK_KINDS(CHECK_ID) CHECK_COUNT };

extern const struct check_kind {
    const char *what, *advice;
    unsigned instructions;
    double least_share;
} check_kinds[CHECK_COUNT];

struct callee {
    const char *name; /* without a symbol's version */
    enum { CALLEE_OTHER, CALLEE_MATHS, CALLEE_VECTOR_MATHS, CALLEE_ERRNO, CALLEE_HOOK } role;
    enum check check;     /* that it belongs to */
    bool reports_failure; /* of that check; else it makes it */
    bool never_returns;
    bool has_vector_form; /* in glibc's libmvec */
    unsigned vector_bits; /* of a vector form */
};

/* It lasts until the command ends. */
const struct callee *callee_named(const char *symbol);
