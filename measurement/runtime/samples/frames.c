#include "samples/frames.h"

#include "base/arena.h"
#include "base/map.h"
#include "model/location.h"
#include "profile/regions.h"

static LIST(struct frame) frames;
static struct map by_place;
static struct lock lock;
static const struct frame *first_of_parent;
static struct frame *first_changed;

struct frame *frames_first(void)
{
    return load_acquire(frames.first);
}

uint32_t frames_count(void)
{
    return load_relaxed(frames.count);
}

struct frame *frame_like(struct frame draft)
{
    uint64_t above = draft.caller ? (uintptr_t)draft.caller : (uintptr_t)draft.open_node;
    uint64_t holder = draft.region   ? UINT64_C(1) << 61 | (uint64_t)draft.region->id << 32
                      : draft.module ? (draft.module->id + 1UL) << 40
                                     : 0;
    uint64_t place = (holder ^ draft.address) << 2 | (uint64_t)draft.is_call_site << 1 | draft.is_shown;
    struct frame *frame = map_get(&by_place, above, place);
    if (frame || arena_is_exhausted())
        return frame;
    lock_take(&lock);
    frame = map_get(&by_place, above, place);
    if (!frame && arena_set_aside(WRITER_BYTES_A_NODE) && (frame = arena_allocate(sizeof *frame))) {
        region_note_use(draft.region);
        *frame = draft;
        LIST_APPEND(frames, frame);
        map_put(&by_place, above, place, frame);
    }
    lock_release(&lock);
    return frame;
}

void frame_add(struct frame *frame, enum item_type type, uint64_t amount)
{
    if (!amount)
        return;
    __atomic_fetch_add(&frame->amounts[type - ITEM_ON_CPU].sum, amount, __ATOMIC_RELAXED);
    if (__atomic_exchange_n(&frame->has_changed, true, __ATOMIC_ACQ_REL))
        return;
    struct frame *next = load_relaxed(first_changed);
    do
        frame->next_changed = next;
    while (!__atomic_compare_exchange_n(&first_changed, &next, frame, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

struct frame *frames_take_changed(void)
{
    return __atomic_exchange_n(&first_changed, NULL, __ATOMIC_ACQUIRE);
}

struct frame *frame_take_changes(struct frame *frame, uint64_t amounts[ITEM_TYPE_COUNT])
{
    struct frame *next = frame->next_changed;
    (void)__atomic_exchange_n(&frame->has_changed, false, __ATOMIC_ACQ_REL);
    for (enum item_type type = ITEM_ON_CPU; type < ITEM_TYPE_COUNT; type++) {
        amounts[type] = frame_amount(frame, type) - frame->amounts[type - ITEM_ON_CPU].taken;
        frame->amounts[type - ITEM_ON_CPU].taken += amounts[type];
    }
    return next;
}

void frames_forget(void)
{
    first_changed = NULL;
    first_of_parent = frames.first;
    frames = (__typeof__(frames)){0};
    by_place = (struct map){0};
}

uint32_t frame_inherit_caller(const struct node *old)
{
    const struct frame *innermost = old->caller ? first_of_parent : NULL;
    while (innermost && innermost->id != old->caller - 1)
        innermost = innermost->next;
    size_t depth = 0;
    for (const struct frame *frame = innermost; frame; frame = frame->caller)
        depth++;
    struct guard guard;
    if (!depth || !guard_begin_growth(&guard))
        return 0;
    struct frame *copy = NULL;
    while (depth--) {
        const struct frame *frame = innermost;
        for (size_t i = 0; i < depth; i++)
            frame = frame->caller;
        copy = frame_like((struct frame){.open_node = guard.location->top,
                                         .caller = copy,
                                         .module = frame->module,
                                         .region = frame->region,
                                         .address = frame->address,
                                         .is_shown = frame->is_shown});
    }
    guard_end(&guard);
    return copy ? copy->id + 1 : 0;
}
