/* Notes that explain a profile which would otherwise look wrong. */
#pragma once

#include "part.h"

void note_oddities(struct part *part, const struct snapshot *snapshot);
