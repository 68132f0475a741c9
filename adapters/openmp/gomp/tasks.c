/* Tasks, where libomp differs from libgomp. */
#include "stand_in.h"

#include <alloca.h>

enum task_flag {
    UNTIED = 1 << 0,
    FINAL = 1 << 1,
    HAS_DEPENDENCES = 1 << 3,
    COUNTS_UP = 1 << 8,
    BY_GRAIN_SIZE = 1 << 9,
    DEFERRED = 1 << 10,
    NO_GROUP = 1 << 11,
    HAS_REDUCTION = 1 << 12,
    STRICT = 1 << 14,
};

typedef void body_function(void *data);
typedef void copy_function(void *to, void *from);

void GOMP_taskwait(void);
void GOMP_taskgroup_reduction_register(word *reductions);

INSTR_THREAD_LOCAL struct task *running_task;

struct task *own_task(void)
{
    static INSTR_THREAD_LOCAL struct task initial;
    return running_task ? running_task : &initial;
}

/* What libomp is given as the data of a deferred task. The program's own follows at `offset`. */
struct parcel {
    body_function *body;
    struct taskgroup *group;
    unsigned offset;
    bool has_objects;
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
    if (contents->copy)
        contents->copy((char *)to + contents->parcel.offset, contents->data);
    else if (contents->size)
        memcpy((char *)to + contents->parcel.offset, contents->data, contents->size);
}

static void run_parcel(void *data)
{
    const struct parcel *parcel = data;
    struct task *outer = running_task, task = {parcel->group};
    running_task = &task;
    if (!task.group || !task.group->is_cancelled || parcel->has_objects)
        parcel->body((char *)data + parcel->offset);
    running_task = outer;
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

static bool constructs_objects(copy_function *copy, const void *data);

ENTRY("GOMP_2.0", void, GOMP_task, body_function *body, void *data, copy_function *copy, long size, long alignment,
      bool deferred, unsigned flags, word *dependences, int priority, void *event)
{
    struct task task = {own_task()->group};
    /* Before the check, so that a thread that cancels sees this or is seen. */
    bool has_objects = task.group && constructs_objects(copy, data);
    if (has_objects)
        task.group->has_objects = true;
    if (start_up.cancels && GOMP_cancellation_point(CANCEL_TASKGROUP))
        return;
    dependences = flags & HAS_DEPENDENCES ? SHORT_FORM(dependences) : NULL;
    if (dependences && writes_all_memory(dependences)) {
        ORIGINAL(GOMP_taskwait)();
        dependences = NULL;
        deferred = false;
    }
    flags = dependences ? flags : flags & ~HAS_DEPENDENCES;
    if (deferred) {
        long apart = alignment > (long)_Alignof(struct parcel) ? alignment : (long)_Alignof(struct parcel);
        unsigned offset = (sizeof(struct parcel) + apart - 1) & -apart;
        struct contents contents = {{body, task.group, offset, has_objects}, data, copy, size};
        ORIGINAL(GOMP_task)
        (run_parcel, &contents, pack, offset + size, apart, true, flags, dependences, priority, event);
        return;
    }
    /* libomp would run an undeferred task on the data to be copied from, which has another layout. */
    if (copy) {
        void *own = (void *)(((word)alloca(size + alignment) + alignment - 1) & -(word)alignment);
        copy(own, data);
        data = own;
    }
    struct task *outer = running_task;
    running_task = &task;
    ORIGINAL(GOMP_task)(body, data, NULL, size, alignment, false, flags, dependences, priority, event);
    running_task = outer;
}

ENTRY("GOMP_5.0", void, GOMP_taskwait_depend, word *dependences)
{
    dependences = SHORT_FORM(dependences);
    if (dependences && writes_all_memory(dependences))
        ORIGINAL(GOMP_taskwait)();
    else if (dependences)
        ORIGINAL(GOMP_taskwait_depend)(dependences);
}

static void do_nothing(void *data)
{
    (void)data;
}

ENTRY("GOMP_5.1.1", void, GOMP_taskwait_depend_nowait, word *dependences)
{
    GOMP_task(do_nothing, NULL, NULL, 0, 1, true, HAS_DEPENDENCES, dependences, 0, NULL);
}

/* Taskloops. libomp cuts them into other pieces than libgomp, and ignores `strict`. */

/* How the data of a taskloop begins. */
struct loop_data {
    word from, to;
    word *reductions;
};

struct piece {
    void *data;
    copy_function *copy;
    long size;
    word from, to;
};

static void copy_piece(void *to, void *from)
{
    const struct piece *piece = from;
    if (piece->copy)
        piece->copy(to, piece->data);
    else
        memcpy(to, piece->data, piece->size);
    ((struct loop_data *)to)->from = piece->from;
    ((struct loop_data *)to)->to = piece->to;
}

static bool constructs_objects(copy_function *copy, const void *data)
{
    return copy == copy_piece ? ((const struct piece *)data)->copy : copy;
}

/* The iterations of the next piece, when `left` remain for `pieces`. The longer pieces come first. */
static word piece_length(word left, word pieces, word strict_length)
{
    return strict_length && pieces > 1 ? strict_length : (left - 1) / pieces + 1;
}

static word piece_count(word iterations, unsigned flags, word wanted)
{
    if (flags & BY_GRAIN_SIZE)
        wanted = flags & STRICT || iterations < wanted ? (iterations - 1) / wanted + 1 : iterations / wanted;
    else if (!wanted)
        wanted = LIBOMP_QUERY(omp_get_num_threads);
    return wanted < iterations ? wanted : iterations;
}

static void run_taskloop(body_function *body, struct piece piece, long alignment, unsigned flags, word wanted,
                         int priority, word step, word left)
{
    bool is_group = !(flags & NO_GROUP);
    if (is_group)
        GOMP_taskgroup_start();
    if (is_group && flags & HAS_REDUCTION)
        ORIGINAL(GOMP_taskgroup_reduction_register)(((struct loop_data *)piece.data)->reductions);
    word end = piece.to, strict_length = flags & STRICT && flags & BY_GRAIN_SIZE ? wanted : 0;
    for (word pieces = left ? piece_count(left, flags, wanted) : 0; pieces; pieces--) {
        word length = piece_length(left, pieces, strict_length);
        left -= length;
        piece.to = pieces > 1 ? piece.from + length * step : end;
        GOMP_task(body, &piece, copy_piece, piece.size, alignment, flags & DEFERRED, flags & (UNTIED | FINAL), NULL,
                  priority, NULL);
        piece.from = piece.to;
    }
    if (is_group)
        GOMP_taskgroup_end();
}

#define TASKLOOP(name, type, bounds)                                                                               \
    ENTRY("GOMP_4.5", void, name, body_function *body, void *data, copy_function *copy, long size, long alignment, \
          unsigned flags, word wanted, int priority, type from, type to, type step)                                \
    {                                                                                                              \
        run_taskloop(body, (struct piece){data, copy, size, from, to}, alignment, flags, wanted, priority, step,   \
                     bounds.iterations);                                                                           \
    }

TASKLOOP(GOMP_taskloop, long, signed_loop(from, to, step, 0))
TASKLOOP(GOMP_taskloop_ull, word, unsigned_loop(flags &COUNTS_UP, from, to, step, 0))
