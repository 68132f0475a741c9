/* Taking ranks back out of a written profile and run.json, to merge them with other ranks' newer snapshots. */
#pragma once

#include "cubex.h"
#include "part.h"

#include <jansson.h>

/* Set the first two, which may be NULL, and leave the rest zero. */
struct written_ranks {
    const json_t *run;
    struct cubex *profile;
    struct mapping ids; /* from the profile's to the part's */
    def_id next_location;
};

/* How many seconds further than run.json a snapshot has come. */
double snapshot_lead(const json_t *run, const struct snapshot *snapshot);

struct part_hooks written_ranks_hooks(struct written_ranks *written);

/* Once all ranks are in the part. */
bool written_ranks_add_values(struct written_ranks *written, struct part *part, struct problem *problem);
void written_ranks_free(struct written_ranks *written);
