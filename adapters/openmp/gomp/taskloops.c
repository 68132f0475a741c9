/* Taskloops. libomp cuts them into other pieces than libgomp, and ignores `strict`. */
#include "loops.h"
#include "tasks.h"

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
    copy_data(to, piece->data, piece->copy, piece->size);
    ((struct loop_data *)to)->from = piece->from;
    ((struct loop_data *)to)->to = piece->to;
}

bool constructs_objects(copy_function *copy, const void *data)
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
    if (instr_openmp_taskloop)
        instr_openmp_taskloop(true, PLACE_OF_BODY(body));
    bool is_group = !(flags & NO_GROUP);
    if (is_group)
        GOMP_taskgroup_start();
    if (is_group && flags & HAS_REDUCTION)
        GOMP_taskgroup_reduction_register(((struct loop_data *)piece.data)->reductions);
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
        taskgroup_end(PLACE_OF_BODY(body));
    if (instr_openmp_taskloop)
        instr_openmp_taskloop(false, NULL);
}

#define TASKLOOP(name, type, bounds)                                                                               \
    ENTRY("GOMP_4.5", void, name, body_function *body, void *data, copy_function *copy, long size, long alignment, \
          unsigned flags, word wanted, int priority, type from, type to, type step)                                \
    {                                                                                                              \
        run_taskloop(body, (struct piece){data, copy, size, from, to}, alignment, flags, wanted, priority, step,   \
                     bounds.iterations);                                                                           \
    }

TASKLOOP(GOMP_taskloop, long, signed_loop(from, to, step, 0))
TASKLOOP(GOMP_taskloop_ull, word, unsigned_loop((flags & COUNTS_UP), from, to, step, 0))
