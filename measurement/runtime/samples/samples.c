#include "samples/samples.h"

#include "arch/registers.h"
#include "base/clock.h"
#include "base/private_stack.h"
#include "base/settings.h"
#include "devices/busy_samples.h"
#include "devices/driver_threads.h"
#include "modules/sampled_modules.h"
#include "profile/regions.h"
#include "profile/visits.h"
#include "samples/call_sites.h"
#include "samples/off_cpu.h"
#include "samples/walk.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A library's thread gets a location only once it has done real work, as MPI's helpers never do. */
enum { WORK_OF_A_LOCATION = 50 * MILLISECOND };

/* The program's own signal stack may be small, as that of Python's faulthandler is. */
enum { ROOM_TO_UNWIND = 32 << 10 };

struct instr_sampler sampler;

void samples_start(void)
{
    sampler = instr_sampler_start();
    if (sampler.unwinds)
        visit_node_by_stack = callers_child;
    if (!sampler.period)
        return;
    visit_note_call_site = call_sites_note_first;
    off_cpu_start();
}

struct walked_sample {
    const struct node *open_node;
    const ucontext_t *context;
    bool needs_frame, is_hit;
    struct frame *frame;
};

__attribute__((noinline)) static struct frame *frame_with_callers(const struct node *open_node,
                                                                  const ucontext_t *context)
{
    struct walk walk;
    walk_take(&walk, open_node, context);
    return walk.count ? walk_frame(&walk, 0, true) : NULL;
}

static void walk_sample(void *data)
{
    struct walked_sample *sample = data;
    if (sample->needs_frame)
        sample->frame = frame_with_callers(sample->open_node, sample->context);
    if (sample->is_hit)
        call_sites_sample(sample->open_node, sample->context);
}

/* Unless the user has asked for it, no walk takes room on the thread's own stack, which may be a coroutine's. */
static bool walk_where_there_is_room(struct walked_sample *sample)
{
    const stack_t *signal_stack = &sample->context->uc_stack;
    uintptr_t below = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)signal_stack->ss_sp;
    bool is_on_signal_stack = below < signal_stack->ss_size;
    if (is_on_signal_stack && below < ROOM_TO_UNWIND)
        return try_on_small_stack(walk_sample, sample);
    if (!is_on_signal_stack && !sampler.unwinds)
        return false;
    walk_sample(sample);
    return true;
}

static struct frame *frame_alone(const struct node *open_node, const ucontext_t *context, bool may_be_shown)
{
    uintptr_t base, code = context_register(context, CODE_POINTER);
    struct frame draft = {.open_node = open_node, .module = module_running(code, &base)};
    draft.address = code - base;
    draft.is_shown = may_be_shown && (!draft.module || draft.module->kind <= MODULE_LIBC);
    return frame_like(draft);
}

struct totals {
    uint64_t user, system, faults, wall;
};

static INSTR_THREAD_LOCAL struct totals before;

void samples_after_fork(void)
{
    before = (struct totals){.wall = clock_nanoseconds()};
    if (!sampler.period)
        return;
    instr_sampler_after_fork();
    off_cpu_restart();
}

/* Gives what has been added since the thread's last sample. */
static struct totals read_accounts(struct accounts *accounts)
{
    struct rusage usage;
    if (syscall(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
        return (struct totals){0};
    struct totals now = {nanoseconds_in(usage.ru_utime), nanoseconds_in(usage.ru_stime),
                         (uint64_t)(usage.ru_minflt + usage.ru_majflt), clock_nanoseconds()};
    struct totals added = {now.user - before.user, now.system - before.system, now.faults - before.faults,
                           now.wall - before.wall};
    before = now;
    if (accounts) {
        store_relaxed(accounts->user, accounts->user + added.user);
        store_relaxed(accounts->system, accounts->system + added.system);
        accounts->unplaced_faults += added.faults;
    }
    return added;
}

static struct location *location_of_sample(uint64_t nanoseconds)
{
    static INSTR_THREAD_LOCAL uint64_t work;
    if (current_location->top)
        return current_location;
    work += nanoseconds;
    struct location *self = sampler.unwinds && work >= WORK_OF_A_LOCATION ? location_self() : NULL;
    if (self)
        store_relaxed(self->accounts.librarys_thread, self->accounts.thread);
    return self;
}

/* The background thread reports preemption late and in lumps. A sample takes what can have happened since the last. */
static void add_accounts(struct frame *frame, struct accounts *accounts, struct totals added, bool takes_faults)
{
    int64_t off_cpu = (int64_t)(added.wall - added.user - added.system);
    frame_add(frame, ITEM_PREEMPTED, accounts_take_preemption(accounts, off_cpu));
    if (takes_faults) {
        frame_add(frame, ITEM_FAULTS, accounts->unplaced_faults);
        accounts->unplaced_faults = 0;
    }
}

bool instr_sample(const ucontext_t *context, uint64_t hits, uint64_t nanoseconds, enum instr_sample_scope scope)
{
    if (!context || current_location == &location_unmeasured || (!current_location->top && driver_owns_caller()))
        return true;
    bool is_recording = load_relaxed(locations_recording);
    struct location *self = is_recording ? location_of_sample(nanoseconds) : NULL;
    bool may_be_fault = scope != FROM_USER_CODE && context_may_follow_fault(context);
    bool is_in_call = scope != FROM_USER_CODE && context_follows_system_call(context);
    if (scope == FROM_KERNEL && !may_be_fault && !is_in_call)
        return false;
    /* The last sample may be a moment old. */
    static INSTR_THREAD_LOCAL uint64_t earlier_faults;
    struct totals added = read_accounts(self ? &self->accounts : NULL);
    bool is_fault = may_be_fault && added.faults + earlier_faults;
    earlier_faults = added.faults;
    if (scope == FROM_KERNEL && !is_fault && !is_in_call)
        return false;
    struct guard guard;
    if (!is_recording || !guard_begin_long(&guard))
        return true;
    bool is_idle = self && location_idle_since(self);
    const struct node *open_node = !self ? NULL : is_idle ? self->root : self->top;
    bool is_open = self && !is_idle && !node_is_opaque(open_node);
    struct walked_sample sample = {open_node, context, .needs_frame = is_open, .is_hit = hits && self && !is_idle};
    bool has_walked = (sample.needs_frame || sample.is_hit) && walk_where_there_is_room(&sample);
    struct frame *frame = has_walked && is_open ? sample.frame : frame_alone(open_node, context, is_open);
    guard_end(&guard);
    if (!frame)
        return true;
    __atomic_fetch_add(&frame->hits, hits, __ATOMIC_RELAXED);
    frame_add(frame, ITEM_ON_CPU, nanoseconds);
    if (sampler.unwinds && is_open)
        busy_samples_note(&frame->device_busy, nanoseconds);
    uint64_t in_kernel = !sampler.sees_kernel ? added.system : is_fault || is_in_call ? nanoseconds : 0;
    __atomic_fetch_add(&frame->in_kernel, in_kernel, __ATOMIC_RELAXED);
    if (self)
        add_accounts(frame, &self->accounts, added, is_fault || !sampler.sees_kernel);
    if (hits && sampler.unwinds && self && !is_idle)
        INSTR_TRACE(SAMPLE, clock_now(), frame->id);
    return true;
}

uintptr_t *instr_sample_slot(void)
{
    return current_location->top ? &current_location->accounts.sampler_slot : NULL;
}

bool instr_region_leave_to_samples(instr_region region)
{
    if (!sampler.unwinds || !sampler.period || !settings.throttle || settings.tracing || !region)
        return false;
    __atomic_or_fetch(&region->spec.flags, REGION_THROTTLED, __ATOMIC_RELAXED);
    return true;
}
