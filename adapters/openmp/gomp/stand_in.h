/* A libgomp.so.1 that runs GCC's code on libomp, with libgomp's defaults and results.
 *
 * It defines each entry point that is known to behave as libgomp's does, and no other: the wrapper keeps a program that
 * needs more on libgomp. All have libgomp's symbol versions, so where the real libgomp is loaded first, every call goes
 * there and none to libomp. Originals are libomp's functions.
 */
#pragma once

#include "runtime.h"

/* Starts the definition of an exported function. */
#define ENTRY(version, result, name, ...)               \
    __asm__(".symver " #name ", " #name "@@@" version); \
    INSTR_EXPORT result name(__VA_ARGS__);              \
    result name(__VA_ARGS__)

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

/* environment.c */

void start_libomp(void);

/* variables.c */

/* In either case, and after any blanks. `text` may be NULL. */
bool starts_with(const char *text, const char *start);

/* Once, before the others. */
void variables_check(void);

/* The environment's "name=value", and getenv's value, as libomp may see them. NULL if libgomp would ignore it. */
const char *checked_entry(const char *entry);
const char *checked_value(const char *name);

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
