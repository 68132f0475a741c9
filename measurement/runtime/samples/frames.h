/* Frames: the places at which samples and walks of the stack have found threads. They form trees that hang from the
 * nodes of the call trees, and are never freed. Safe in signal handlers. */
#pragma once

#include "history.h"
#include "model/node.h"
#include "modules/modules.h"

struct frame {
    struct frame *next;
    uint32_t id;
    bool is_shown; /* in call paths */
    bool has_changed;
    bool is_call_site;            /* its node is called from here: see call_sites.h */
    const struct node *open_node; /* the innermost open visit; NULL on a thread without a location */
    struct frame *caller;         /* NULL for the outermost */
    struct module *module;        /* NULL for code outside any file */
    struct region *region;        /* of an interpreted function, which has no module */
    uint64_t address;             /* in the file, or that function's line */
    uint64_t hits;
    uint64_t in_kernel; /* of its nanoseconds on the CPU */
    struct {
        uint64_t sum, taken; /* the second by the history */
    } amounts[ITEM_TYPE_COUNT - ITEM_ON_CPU];
    struct frame *next_changed;
    uint64_t device_busy; /* see devices/busy_samples.h */
};

/* Inside a guard. The frame that has the draft's node, caller, module, region, address and flags. NULL without memory.
 */
struct frame *frame_like(struct frame draft);

/* Nanoseconds, or a number of faults. Any thread may add. */
void frame_add(struct frame *frame, enum item_type type, uint64_t amount);
static inline uint64_t frame_amount(const struct frame *frame, enum item_type type)
{
    return load_relaxed(frame->amounts[type - ITEM_ON_CPU].sum);
}

/* For one reader: the first of the frames that have been added to since the last call; and what has been added to one
 * of those, which gives the next. */
struct frame *frames_take_changed(void);
struct frame *frame_take_changes(struct frame *frame, uint64_t amounts[ITEM_TYPE_COUNT]);

uint32_t frames_count(void);
struct frame *frames_first(void);

/* In the child of a fork: the list starts anew. The second gives a copy of the parent's frames that call `old`, below
 * the calling thread's top, as a node's `caller`. Outside a guard. */
void frames_forget(void);
uint32_t frame_inherit_caller(const struct node *old);
