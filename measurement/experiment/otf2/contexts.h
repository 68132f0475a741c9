/* One thread's visits and samples as OTF2's calling contexts. Which contexts there are shows only in the events, so
 * these are read twice: to define the contexts, and once all ranks agree on their ids, to write the records. */
#pragma once

#include "raw_events.h"
#include "trace_events.h"

struct contexts {
    const struct event_source *source;
    OTF2_EvtWriter *writer; /* NULL in the first reading */
    ARRAY(struct context_visit) open;
    ARRAY(uint32_t) chain;
    uint64_t caller; /* the frame that calls the next visit */
    def_id current;  /* as a reader of the records has it */
    bool failed;
};

struct contexts contexts_begin(const struct event_source *source, OTF2_EvtWriter *writer);

/* False if the event is none of a visit or a sample. */
bool contexts_take(struct contexts *contexts, const struct raw_event *raw, uint64_t time);

/* Leaves what is open. False if anything has failed. */
bool contexts_end(struct contexts *contexts, uint64_t time);
