/* The files of the locations of a part's members. Those with many events are converted side by side. */
#pragma once

#include "trace_events.h"

/* `source` names no member. Appends a struct event_extent to `extents` for each location, in their order. */
bool trace_locations_write(OTF2_Archive *archive, struct event_source source, struct writer *extents);
