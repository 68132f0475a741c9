/* A libgomp.so.1 that runs GCC's code on libomp, with libgomp's defaults and results.
 *
 * It defines each entry point that is known to behave as libgomp's does, and no other: the wrapper keeps a program that
 * needs more on libgomp. All have libgomp's symbol versions, so where the real libgomp is loaded first, every call goes
 * there and none to libomp. Originals are libomp's functions.
 */
#pragma once

#include "interpose.h"
#include "words.h"

/* Starts the definition of an exported function. */
#define ENTRY(version, result, name, ...)               \
    __asm__(".symver " #name ", " #name "@@@" version); \
    INSTR_EXPORT result name(__VA_ARGS__);              \
    result name(__VA_ARGS__)

#define LIBOMP_QUERY(name) ORIGINAL_LIKE(integer_query, name)()
int integer_query(void);

/* libomp's own interface wants to know the caller's place in the source, and its number. */
struct source_place {
    int32_t reserved, flags, more_reserved[2];
    const char *text;
};
static const struct source_place nowhere = {.flags = 2, .text = ";unknown;unknown;0;0;;"};

int32_t __kmpc_global_thread_num(const struct source_place *place);
#define thread_in_libomp() ORIGINAL(__kmpc_global_thread_num)(&nowhere)

/* omp_proc_bind_t */
enum policy { BIND_FALSE, BIND_TRUE, BIND_PRIMARY, BIND_CLOSE, BIND_SPREAD };

/* What start.c found. */
extern struct start_up {
    bool imitates; /* false in a program with code that was compiled for libomp, which keeps its own ways */
    bool binds;
    bool binds_as_true; /* and libomp was told "close", which is what libgomp takes that for */
    bool cancels, displays_affinity;
    unsigned cpus;
} start_up;

enum { MOST_CPUS = 8192 }; /* the kernel's limit */

/* How many the calling thread may run on. */
unsigned count_cpus(void);

/* Zeroed memory, or the end of the program, as in libgomp. */
void *allocate_or_exit(size_t size);

/* variables.c */

/* Once, before the others. */
void variables_check(void);

/* The environment's "name=value", and getenv's value, as libomp may see them. NULL if libgomp would ignore it. */
const char *checked_entry(const char *entry);
const char *checked_value(const char *name);

/* dealing.c */

enum { LOOPS_AHEAD = 8 };

/* What a team shares for dynamic loops. It starts zeroed. */
struct dealer {
    struct deck {
        _Alignas(64) _Atomic word next_chunk;
        atomic_uint finished, round;
    } decks[LOOPS_AHEAD];
};

/* A loop whose variable goes from `from` by `step` in `iterations` steps and stops before `to`, all modulo 2^64. */
struct loop {
    word from, to, step, iterations, chunk;
};

/* A thread's part in its team. */
struct hand {
    struct hand *outer;
    struct dealer *dealer;
    int level;
    unsigned team_size, loops_begun;
    struct deck *deck; /* of the loop that it is in, or NULL */
    struct loop loop;
    word chunks;
};

/* Between these two, the calling thread is a member of the team that `dealer` serves. */
void hand_begin(struct hand *hand, struct dealer *dealer);
void hand_end(const struct hand *hand);

/* False if the loop is left to libomp. */
bool deal_begin(struct loop loop);

/* The chunk size if the schedule that applies at run time is dynamic, else 0. */
word dynamic_chunk_at_run_time(void);

/* Whether that schedule is "auto", which is static to libgomp and guided to libomp. */
bool is_auto_at_run_time(void);

static inline struct loop loop_between(bool up, bool is_empty, word from, word to, word step, word chunk)
{
    word distance = up ? to - from : from - to, stride = up ? step : -step;
    return (struct loop){from, to, step, is_empty || !stride ? 0 : (distance - 1) / stride + 1, chunk};
}

static inline struct loop signed_loop(long from, long to, long step, word chunk)
{
    return loop_between(step > 0, step > 0 ? from >= to : from <= to, from, to, step, chunk);
}

static inline struct loop unsigned_loop(bool up, word from, word to, word step, word chunk)
{
    return loop_between(up, up ? from >= to : from <= to, from, to, step, chunk);
}

/* loops.c */

/* Begins a signed loop in libomp, without taking its first chunk. */
void static_loop_begin(const struct loop *loop);

/* display.c */

/* For each member as its team starts, under OMP_DISPLAY_AFFINITY. */
void display_affinity(void);

/* binding.c */

/* A thread's place, within the run of places that its teams may use. */
struct seat {
    int place, first, count;
};

struct seat seat_of_caller(void);
struct seat seat_in_team(struct seat primary, enum policy policy, int size, int index);

/* Binds the calling thread. Unless it `may_move`, one that is bound already stays on its CPUs. */
void seat_take(struct seat seat, bool may_move);
