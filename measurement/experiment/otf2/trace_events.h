/* One thread's raw events, as OTF2's. Whatever is open where they end is closed, so that a trace that was cut short is
 * still a valid one. */
#pragma once

#include "references.h"
#include "unify.h"

struct event_source {
    const struct part *part;
    const struct unified *unified;
    const char *directory;
    const struct member *member;
    uint32_t thread;
};

bool trace_events_write(OTF2_EvtWriter *writer, const struct event_source *source, struct event_extent *extent);
