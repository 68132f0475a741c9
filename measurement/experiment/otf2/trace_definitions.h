/* The global definitions of a trace, and the properties of its anchor file. */
#pragma once

#include "part.h"
#include "references.h"

/* `part` holds the job's definitions; `extents` are by location. */
bool trace_definitions_write(OTF2_Archive *archive, struct part *part, const struct event_extent *extents);
