/* Making tasks and waiting for them. */
#include "tasks.h"

#include <alloca.h>

INSTR_THREAD_LOCAL struct task *running_task;
INSTR_THREAD_LOCAL struct task initial_task;

/* Deferred tasks */

/* What libomp is given as the data of a deferred task. The program's own follows at `offset`. */
struct parcel {
    body_function *body;
    struct heritage heritage;
    unsigned offset;
    bool is_final, has_objects;
};

struct contents {
    struct parcel parcel;
    void *data;
    copy_function *copy;
    long size;
};

static void pack(void *to, void *from)
{
    const struct contents *contents = from;
    *(struct parcel *)to = contents->parcel;
    copy_data((char *)to + contents->parcel.offset, contents->data, contents->copy, contents->size);
}

static void run_parcel(void *data)
{
    const struct parcel *parcel = data;
    struct task *outer = running_task, task = {parcel->heritage, .is_final = parcel->is_final};
    const struct taskgroup *group = task.heritage.group;
    running_task = &task;
    if (!group || !group->is_cancelled || parcel->has_objects)
        parcel->body((char *)data + parcel->offset);
    running_task = outer;
    if (task.heritage.backlog)
        task.heritage.backlog->unfinished--;
}

static void defer(struct contents *contents, long alignment, unsigned flags, word *dependences, int priority)
{
    struct parcel *parcel = &contents->parcel;
    long apart = alignment > (long)_Alignof(struct parcel) ? alignment : (long)_Alignof(struct parcel);
    parcel->offset = (sizeof *parcel + apart - 1) & -apart;
    if (parcel->heritage.backlog)
        parcel->heritage.backlog->unfinished++;
    if (start_up.imitates)
        flags &= ~FINAL;
    ORIGINAL(GOMP_task)
    (run_parcel, contents, pack, parcel->offset + contents->size, apart, true,
     dependences ? flags : flags & ~HAS_DEPENDENCES, dependences, priority, NULL);
}

/* These are libgomp's rules, but for the team of one, in which few tasks put their children off. */
static bool defers_nothing(const struct task *parent)
{
    enum { MOST_FOR_A_THREAD = 64 };
    const struct heritage *heritage = &parent->heritage;
    return start_up.imitates &&
           (parent->is_final ||
            (heritage->team_size == 1 && !((parent->is_unreal || locks_held > 0) && heritage->backlog)) ||
            (heritage->backlog && heritage->backlog->unfinished > MOST_FOR_A_THREAD * heritage->team_size));
}

/* Dependences. GCC's list has a short form, {total, writers, addresses...}, and a long one, {0, total, writers,
 * exclusive writers, readers, addresses..., objects...}, in which an object is {address, kind}. libomp is safe only
 * with the short. */

static size_t dependence_count(const word *list)
{
    return !list ? 0 : list[0] ? list[0] : list[1];
}

/* `out` has room for two words more than there are dependences. All but readers count as writers. */
static void shorten(const word *list, word *out)
{
    enum { KIND_IN = 1 };
    size_t total = list[1], writers = 0, readers = 0, first_reader = list[2] + list[3];
    for (size_t i = 0; i < total; i++) {
        const word *object = i < first_reader + list[4] ? NULL : (const word *)list[5 + i];
        bool reads = object ? object[1] == KIND_IN : i >= first_reader;
        out[2 + (reads ? total - ++readers : writers++)] = object ? object[0] : list[5 + i];
    }
    out[0] = total;
    out[1] = writers;
}

/* omp_all_memory is a writer with no address. */
static bool writes_all_memory(const word *list)
{
    for (size_t i = 0; i < list[1]; i++)
        if (!list[2 + i])
            return true;
    return false;
}

/* The short form, on the caller's stack; NULL if the list is empty. */
#define SHORT_FORM(list)                                                      \
    ({                                                                        \
        word *short_form = dependence_count(list) ? list : NULL;              \
        if (short_form && !list[0])                                           \
            shorten(list, short_form = alloca((list[1] + 2) * sizeof *list)); \
        short_form;                                                           \
    })

/* Code that was compiled for libomp defers tasks unseen. */
static bool may_have_children(const struct task *task)
{
    return task->has_deferred || !start_up.imitates;
}

static void wait_for_dependences(word *short_form)
{
    if (writes_all_memory(short_form))
        ORIGINAL(GOMP_taskwait)();
    else
        ORIGINAL(GOMP_taskwait_depend)(short_form);
}

__attribute__((noinline)) static void make_task(body_function *body, void *data, copy_function *copy, long size,
                                                long alignment, bool deferred, unsigned flags, word *dependences,
                                                int priority)
{
    struct task *parent = own_task();
    if (unlikely(parent == &initial_task)) {
        parent->heritage.level = LIBOMP_QUERY(omp_get_level);
        parent->heritage.team_size = parent->heritage.level ? LIBOMP_QUERY(omp_get_num_threads) : 1;
    }
    /* Before the check, so that a thread that cancels sees this or is seen. */
    bool has_objects = parent->heritage.group && constructs_objects(copy, data);
    if (has_objects)
        parent->heritage.group->has_objects = true;
    if (start_up.cancels && GOMP_cancellation_point(CANCEL_TASKGROUP))
        return;
    dependences = flags & HAS_DEPENDENCES ? SHORT_FORM(dependences) : NULL;
    deferred = deferred && !(dependences && writes_all_memory(dependences)) && !defers_nothing(parent);
    bool is_alone = start_up.imitates && parent->heritage.team_size == 1;
    if (deferred && is_alone && (locks_held > 0 || task_is_lazy(parent))) {
        parent->has_postponed_dependent |= dependences != NULL;
        task_postpone(parent, body, data, copy, size, alignment, flags);
        return;
    }
    if (deferred && !is_alone && task_make_real(parent)) {
        struct parcel parcel = {body, parent->heritage, .is_final = flags & FINAL, .has_objects = has_objects};
        parent->has_deferred = true;
        struct contents contents = {parcel, data, copy, size};
        ON_BEHALF_OF(PLACE_OF_BODY(body), defer(&contents, alignment, flags, dependences, priority));
        return;
    }
    if (dependences && parent->has_postponed_dependent)
        task_catch_up(parent);
    if (dependences && may_have_children(parent))
        ON_BEHALF_OF(PLACE_OF_BODY(body), wait_for_dependences(dependences));
    if (copy) {
        void *own = alloca(size + alignment);
        own = aligned(own, alignment);
        copy(own, data);
        data = own;
    }
    task_run_at_once(parent, body, data, flags);
}

/* Entry points */

ENTRY("GOMP_2.0", void, GOMP_task, body_function *body, void *data, copy_function *copy, long size, long alignment,
      bool deferred, unsigned flags, word *dependences, int priority, void *event)
{
    (void)event; /* a program with detached tasks stays on libgomp */
    struct task *parent = running_task;
    bool is_simple = parent && !copy && !(flags & HAS_DEPENDENCES) && !start_up.cancels;
    if (likely(is_simple) && (!deferred || defers_nothing(parent)))
        task_run_at_once(parent, body, data, flags);
    else
        make_task(body, data, copy, size, alignment, deferred, flags, dependences, priority);
}

__attribute__((noinline)) static void wait_for_children(const void *code)
{
    ON_BEHALF_OF(code, ORIGINAL(GOMP_taskwait)());
}

ENTRY("GOMP_2.0", void, GOMP_taskwait, void)
{
    task_catch_up(own_task());
    if (may_have_children(own_task()))
        wait_for_children(__builtin_return_address(0));
    else
        note_empty_wait(false, __builtin_return_address(0));
}

ENTRY("GOMP_5.0", void, GOMP_taskwait_depend, word *dependences)
{
    dependences = SHORT_FORM(dependences);
    if (dependences && own_task()->has_postponed_dependent)
        task_catch_up(own_task());
    if (dependences && may_have_children(own_task()))
        ON_BEHALF_OF(__builtin_return_address(0), wait_for_dependences(dependences));
    else
        note_empty_wait(false, __builtin_return_address(0));
}

static void do_nothing(void *data)
{
    (void)data;
}

ENTRY("GOMP_5.1.1", void, GOMP_taskwait_depend_nowait, word *dependences)
{
    GOMP_task(do_nothing, NULL, NULL, 0, 1, true, HAS_DEPENDENCES, dependences, 0, NULL);
}

/* libgomp never yields. libomp might start the sibling of an unreal task, which could want a lock that this one holds.
 */
ENTRY("GOMP_3.0", void, GOMP_taskyield, void)
{
    if (!start_up.imitates)
        ORIGINAL(GOMP_taskyield)();
}

ENTRY("OMP_3.1", int, omp_in_final, void)
{
    return (start_up.imitates && own_task()->is_final) || ORIGINAL(omp_in_final)();
}
