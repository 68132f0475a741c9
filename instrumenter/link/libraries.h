/* What the wrapper adds to the link of a program or a shared library. */
#pragma once

#include "build.h"

struct link_additions {
    struct words before, after; /* the user's arguments */
};

/* `arguments` name the link's inputs: the user's, with objects in place of the sources. */
struct link_additions link_additions(const struct build *build, const struct arguments *arguments);
