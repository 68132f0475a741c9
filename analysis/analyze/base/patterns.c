#include "patterns.h"

const struct pattern_facts patterns[PATTERN_COUNT] = {
#define PATTERN(name, ...) {__VA_ARGS__},
#include "patterns.def"
};
