/* The functions that are called by name: as ORIGINAL(name) libomp's, and as name the stand-in's own. */
#pragma once

#include "interpose.h"
#include "words.h"

#pragma GCC visibility push(default)

/* One of libomp's routines that take nothing and give an int. */
#define LIBOMP_QUERY(name) ORIGINAL_LIKE(omp_in_final, name)()

int omp_in_final(void);
int omp_get_num_procs(void);
int omp_get_proc_bind(void);
int omp_get_place_num(void);
int omp_get_partition_num_places(void);
void omp_get_partition_place_nums(int *places);
int omp_get_place_num_procs(int place);
void omp_get_place_proc_ids(int place, int *cpus);
void omp_get_schedule(int *kind, int *chunk);
void omp_set_schedule(int kind, int chunk);
void omp_set_num_threads(int count);

word GOMP_parallel(WORDS_4(word));
word GOMP_parallel_loop_static(WORDS_8(word));
void GOMP_barrier(void);
bool GOMP_barrier_cancel(void);
void *GOMP_single_copy_start(void);
void GOMP_single_copy_end(void *data);
bool GOMP_loop_start(long from, long to, long step, long kind, long chunk, word *first, word *end, word reductions,
                     void **memory);
bool GOMP_loop_dynamic_next(word *first, word *end);
bool GOMP_loop_ull_dynamic_next(word *first, word *end);

typedef void body_function(void *data);
typedef void copy_function(void *to, void *from);
void GOMP_task(body_function *body, void *data, copy_function *copy, long size, long alignment, bool deferred,
               unsigned flags, word *dependences, int priority, void *event);
void GOMP_taskwait(void);
void GOMP_taskwait_depend(word *dependences);
void GOMP_taskgroup_start(void);
void GOMP_taskgroup_end(void);
void GOMP_taskgroup_reduction_register(word *reductions);

enum cancel_kind { CANCEL_PARALLEL = 1, CANCEL_LOOP = 2, CANCEL_SECTIONS = 4, CANCEL_TASKGROUP = 8 };
bool GOMP_cancellation_point(enum cancel_kind kind);

/* libomp's own interface, which wants to know the caller's place in the source and its thread's number. */

struct source_place {
    int32_t reserved, flags, more_reserved[2];
    const char *text;
};
static const struct source_place nowhere = {.flags = 2, .text = ";unknown;unknown;0;0;;"};

int32_t __kmpc_global_thread_num(const struct source_place *place);
#define thread_in_libomp() ORIGINAL(__kmpc_global_thread_num)(&nowhere)

void __kmpc_dispatch_init_8(const struct source_place *place, int32_t thread, int32_t schedule, long first, long last,
                            long step, long chunk);
void __kmpc_dispatch_init_8u(const struct source_place *place, int32_t thread, int32_t schedule, word first, word last,
                             long step, long chunk);
void *__kmpc_omp_task_alloc(const struct source_place *place, int32_t thread, int32_t flags, size_t size,
                            size_t shared_size, void *entry);
void __kmpc_omp_task_begin_if0(const struct source_place *place, int32_t thread, void *task);
void __kmpc_omp_task_complete_if0(const struct source_place *place, int32_t thread, void *task);
int kmp_get_cancellation_status(int kind); /* it numbers the kinds from 1 */
size_t ompc_capture_affinity(char *line, size_t size, const char *format);

#pragma GCC visibility pop
