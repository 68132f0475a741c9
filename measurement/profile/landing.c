#include "profile/landing.h"

#include "clock.h"
#include "profile/visits.h"

/* Regions that the surviving function opened itself stay, as it may yet end them. */
static void close_callees(struct location *self, const struct node *survivor)
{
    const struct node *outermost = NULL;
    for (const struct node *node = self->top; node != survivor && !node_is_floor(node); node = node->parent)
        if (visit_is_function(node))
            outermost = node;
    if (outermost)
        visits_close_leftovers(self, outermost, clock_now());
}

/* A signal handler's frames may lie anywhere, so the survivor is the nearest at or above `stack`. A function that calls
 * setjmp is never inlined: of those that share its frame, it is the outermost. */
void land_after_jump(uintptr_t stack)
{
    struct location *self = current_location;
    if (!self->top)
        return;
    stream_abandon_event(&self->stream);
    const struct node *survivor = NULL;
    for (const struct node *node = self->top; !node_is_floor(node); node = node->parent) {
        if (!visit_is_function(node) || node->stack < stack)
            continue;
        if (!survivor || node->stack <= survivor->stack)
            survivor = node;
        else if (survivor->stack == stack)
            break;
    }
    close_callees(self, survivor);
}

void land_after_throw(uintptr_t stack)
{
    struct location *self = current_location;
    if (!self->top)
        return;
    const struct node *survivor = self->top;
    while (!node_is_floor(survivor) && (!visit_is_function(survivor) || survivor->stack < stack))
        survivor = survivor->parent;
    close_callees(self, survivor);
}
