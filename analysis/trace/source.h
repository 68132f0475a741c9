/* What the parts of the trace reader share: the open archive, and where the file's references lead. */
#pragma once

#include "trace.h"

#include <otf2/otf2.h>

/* From the file's references to ids. */
typedef ARRAY(def_id) references;

static inline def_id referenced(const references *known, uint64_t reference)
{
    return reference < known->count ? known->items[reference] : NO_ID;
}

struct calling_context {
    def_id region, parent;
    uint32_t depth;
};

struct trace_source {
    OTF2_Reader *reader;
    OTF2_EvtReaderCallbacks *callbacks;
    uint64_t first_tick, chunk_size;
    references regions, communicators, windows, contexts;
    ARRAY(struct calling_context) context_tree;
    ARRAY(def_id *) member_lists;
    struct source_location {
        OTF2_LocationRef reference;
        def_id process;
        bool has_mappings; /* its own definitions have been read, which OTF2 allows only once */
        bool lacks_mappings;
    } * locations;
};

bool read_global_definitions(struct trace *trace, struct problem *problem);
OTF2_EvtReaderCallbacks *new_event_callbacks(void);

/* The library's first complaint since the last call. */
const char *take_library_error(void);

/* OTF2 does not notice that a file ends early, and reads on through whatever its buffer held before. */
enum file_state { FILE_WHOLE, FILE_MISSING, FILE_CUT };
enum file_state file_state(const char *path);
uint64_t count_whole_events(const char *path, uint64_t chunk_size);
