/* From the nodes of a snapshot's threads to the one call tree that serves all locations, and their values in it. */
#pragma once

#include "part.h"

void add_call_paths(struct part *part, struct member *member, const struct snapshot *snapshot);
