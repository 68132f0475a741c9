/* The kinds of lost time that the analysis tells apart. */
#pragma once

#include <stdbool.h>

enum pattern {
#define PATTERN(name, ...) PATTERN_##name,
#include "patterns.def"
#undef PATTERN
    PATTERN_COUNT,
    PATTERN_UNNAMED = PATTERN_COUNT, /* a wait that the critical path and the causes follow, but no metric counts */
    PATTERN_NONE,                    /* the call depends on another, but does not wait for it */
};

extern const struct pattern_facts {
    const char *metric, *title;
    bool is_waiting;
    const char *description;
} patterns[PATTERN_COUNT];
