#include "call_order.h"

#include <stdlib.h>

/* Parents have lower ids than their children, so loops over ids replace recursion, which deep trees would not survive.
 */
uint32_t *call_order(const struct definitions *definitions, bool inclusive)
{
    uint32_t count = count_of(definitions, KIND_CALLPATH);
    uint32_t *positions = calloc(count + 1, sizeof *positions);
    struct {
        uint32_t children, descendants;
        uint32_t next_child, next_below; /* where the next child, and what lies below it, will go */
    } *paths = calloc(count + 1, sizeof *paths);
    if (!positions || !paths) {
        free(positions);
        free(paths);
        return NULL;
    }
    for (def_id id = count; id--;) {
        def_id parent = callpath_at(definitions, id)->parent;
        if (parent != NO_ID) {
            paths[parent].children++;
            paths[parent].descendants += paths[id].descendants + 1;
        }
    }
    uint32_t next_root = 0;
    for (def_id id = 0; id < count; id++) {
        def_id parent = callpath_at(definitions, id)->parent;
        uint32_t below;
        if (parent != NO_ID && inclusive) {
            positions[id] = paths[parent].next_child++;
            below = paths[parent].next_below;
            paths[parent].next_below += paths[id].descendants;
        } else {
            uint32_t *next = parent == NO_ID ? &next_root : &paths[parent].next_child;
            positions[id] = *next;
            below = *next + 1;
            *next += paths[id].descendants + 1;
        }
        paths[id].next_child = below;
        paths[id].next_below = below + paths[id].children;
    }
    free(paths);
    return positions;
}
