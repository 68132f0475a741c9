#include "samples/samples.h"

#include "clock.h"
#include "modules/running.h"
#include "regions.h"
#include "samples/walk.h"
#include "settings.h"

/* A library's thread gets a location only once it has done real work, as MPI's helpers never do. */
enum { WORK_OF_A_LOCATION = 50 * MILLISECOND };

/* The program's own signal stack may be small. */
enum { ROOM_TO_UNWIND = 32 << 10 };

struct instr_sampler sampler;

static bool has_room_to_unwind(const ucontext_t *context)
{
    uintptr_t below = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp;
    return below >= context->uc_stack.ss_size || below >= ROOM_TO_UNWIND;
}

__attribute__((noinline)) static void add_callers(struct frame *draft, const ucontext_t *context)
{
    struct walk walk;
    walk_take(&walk, draft->host, context);
    size_t first = walk_show_mpi_call(&walk);
    draft->caller = walk_callers(&walk, first ? first : 1);
    draft->is_shown = !first && walk_shows(&walk, 0);
}

static struct location *location_of_sample(uint64_t nanoseconds)
{
    static INSTR_THREAD_LOCAL uint64_t work;
    if (current_location->top)
        return current_location;
    work += nanoseconds;
    return sampler.unwinds && work >= WORK_OF_A_LOCATION ? location_self() : NULL;
}

void instr_sample(const ucontext_t *context, uint64_t hits, uint64_t nanoseconds)
{
    if (!context || current_location == &location_unmeasured || !peek(locations_recording))
        return;
    struct location *self = location_of_sample(nanoseconds);
    bool is_idle = self && peek(self->idle_since);
    struct guard guard;
    if (!guard_begin_long(&guard))
        return;
    uintptr_t base;
    struct frame draft = {.host = !self ? NULL : is_idle ? self->root : self->top};
    draft.module = module_running(context_code(context), &base);
    draft.address = context_code(context) - base;
    bool is_on_path = sampler.unwinds && self && !is_idle;
    if (is_on_path && !node_is_opaque(draft.host) && has_room_to_unwind(context))
        add_callers(&draft, context);
    struct frame *frame = frame_like(draft);
    guard_end(&guard);
    if (!frame)
        return;
    __atomic_fetch_add(&frame->hits, hits, __ATOMIC_RELAXED);
    __atomic_fetch_add(&frame->nanoseconds, nanoseconds, __ATOMIC_RELAXED);
    if (is_on_path)
        INSTR_TRACE(SAMPLE, clock_now(), frame->id);
}

bool instr_region_leave_to_samples(instr_region region)
{
    if (!sampler.unwinds || !sampler.period || !settings.throttle || settings.tracing || !region)
        return false;
    __atomic_or_fetch(&region->spec.flags, REGION_THROTTLED, __ATOMIC_RELAXED);
    return true;
}
