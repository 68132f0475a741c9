#include "standings.h"

#include "region_names.h"

#include <stdlib.h>

/* A worker's path continues that of the thread which forked it. */
static def_id path_of(struct part *part, struct member *member, const struct snapshot *snapshot, uint32_t innermost)
{
    ARRAY(uint32_t) regions = {0};
    for (const struct snapshot_node *node = &snapshot->nodes.items[innermost];;) {
        uint32_t above = node->origin != NO_ID ? node->origin : node->parent;
        if (above == NO_ID)
            break;
        if (node->origin == NO_ID)
            part_check(part, ARRAY_PUSH(&regions, node->region));
        node = &snapshot->nodes.items[above];
    }
    def_id path = ROOT_CALLPATH;
    while (regions.count) {
        def_id region = resolve_region(part, member, snapshot, regions.items[--regions.count])->region;
        if (region != NO_ID)
            path = define(&part->definitions, KIND_CALLPATH, &(struct callpath_def){path, region, NO_ID});
    }
    free(regions.items);
    return path;
}

static void add_threads(void *data, struct member *member, const struct snapshot *snapshot)
{
    struct standings *standings = data;
    standings->part.cells.count = 0;
    for (uint32_t thread = 0; thread < snapshot->locations.count; thread++) {
        const struct snapshot_location *location = &snapshot->locations.items[thread];
        const struct snapshot_open *open = location->open.count ? &snapshot->open.items[location->open.first] : NULL;
        struct standing standing = {member->facts.rank, thread, NO_ID, 0, false, location->peer, location->tag};
        if (open && !location->is_idle && !(snapshot->nodes.items[open->node].flags & NODE_STEM)) {
            standing.path = path_of(&standings->part, member, snapshot, open->node);
            standing.is_waiting = location->is_waiting;
            if (location->last_tick > open->start)
                standing.seconds = snapshot_seconds(&snapshot->process, location->last_tick - open->start);
        }
        part_check(&standings->part, ARRAY_PUSH(&standings->threads, standing));
    }
}

bool standings_read(struct standings *standings, const char *directory, struct problem *problem)
{
    return part_add_directory(&standings->part, directory,
                              &(struct part_hooks){.after_adding = add_threads, .data = standings}, problem);
}

void standings_free(struct standings *standings)
{
    part_free(&standings->part);
    free(standings->threads.items);
}
