/* The options that make a compiler call the runtime's hooks from the functions of `sources`. */
#pragma once

#include "build.h"

/* `reading` has the options with which to preprocess them. */
struct words hook_options(const struct build *build, const struct sources *sources, const struct words *reading);
