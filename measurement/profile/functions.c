/* The path that every call of an instrumented function takes. */
#include "clock.h"
#include "profile/patch.h"
#include "profile/throttle.h"
#include "profile/tree.h"
#include "profile/visits.h"
#include "regions.h"

static void enter_slow(uintptr_t function, uintptr_t site, uintptr_t stack);
static void leave_slow(uintptr_t function, uintptr_t site, uintptr_t stack);

void instr_function_enter(void *function, void *site, void *stack)
{
    struct location *self = current_location;
    enum mode mode = peek(self->mode);
    struct node *node = likely(mode != MODE_CAREFUL) ? tree_find(self, self->top, (uintptr_t)function) : NULL;
    if (unlikely(!node)) {
        enter_slow((uintptr_t)function, (uintptr_t)site, (uintptr_t)stack);
        return;
    }
    node->stack = (uintptr_t)stack;
    uint64_t now = read_counter();
    node_open(self, node, now);
    if (mode == MODE_TRACE)
        stream_enter(&self->stream, node->region_id, now);
}

void instr_function_leave(void *function, void *site, void *stack)
{
    struct location *self = current_location;
    enum mode mode = peek(self->mode);
    struct node *node = self->top;
    if (unlikely(mode == MODE_CAREFUL || peek(node->key) != (uintptr_t)function || --self->until_review < 0)) {
        leave_slow((uintptr_t)function, (uintptr_t)site, (uintptr_t)stack);
        return;
    }
    uint64_t now = read_counter();
    node_close(self, node, now);
    if (mode == MODE_TRACE)
        stream_leave(&self->stream, now);
}

__attribute__((noinline)) static void enter_slow(uintptr_t function, uintptr_t site, uintptr_t stack)
{
    struct location *self = location_self();
    struct region *region = self ? region_at(NULL, function) : NULL;
    if (!region)
        return;
    if (peek(region->state) != STATE_MEASURED) {
        if (patch_is_due(self))
            patch_entry(self, region, site);
        return;
    }
    if (!peek(locations_recording))
        return;
    visits_close_orphans(self);
    struct node *node = tree_child(self, self->top, region);
    if (!node)
        return;
    node->stack = stack;
    visit_open(self, node, clock_now());
}

/* Hooks go unmatched all the time: longjmp and exceptions skip exits, and entries go unrecorded. The stack pointer
 * tells which: a visit that began further up the stack than this exit belongs to a caller, and is still going on. */
static struct node *visit_that_ends(const struct location *self, const struct region *region, uintptr_t stack)
{
    struct node *top = self->top;
    /* After alloca, a function's exit is further down than its entry. */
    if (!node_is_floor(top) && region_without_parameters(top->region) == region && peek(locations_recording))
        return top;
    for (struct node *node = top; !node_is_floor(node) && node->stack <= stack; node = node->parent)
        if (region_without_parameters(node->region) == region)
            return node;
    return NULL;
}

static void close_with_leftovers(struct location *self, const struct node *node, uint64_t time)
{
    if (visit_is_pause(self->top) && !peek(locations_recording)) {
        visits_close_beneath(self, node, time);
        return;
    }
    for (const struct node *inner = self->top; inner != node; inner = inner->parent)
        if (inner->region->spec.paradigm == PARADIGM_USER && !visit_is_pause(inner))
            warn_of_bad_nesting(region_without_parameters(inner->region), "is still open when its function returns");
    visits_close_through(self, node, time);
}

__attribute__((noinline)) static void leave_slow(uintptr_t function, uintptr_t site, uintptr_t stack)
{
    struct location *self = current_location;
    struct region *region = self->top ? map_get(&regions_by_address, 0, function) : NULL;
    if (!region)
        return;
    const struct node *node = peek(region->state) == STATE_CLOSED ? NULL : visit_that_ends(self, region, stack);
    if (node) {
        close_with_leftovers(self, node, clock_now());
        if (self->awaits_sequel)
            coroutine_note_exit(self, function);
        else
            throttle_count_visit(self);
    } else if (peek(region->state) != STATE_MEASURED && patch_is_due(self)) {
        patch_exit(self, region, site);
    }
}
