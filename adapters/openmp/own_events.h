/* What the stand-in for libgomp does without libomp, it tells the adapter itself. */
#pragma once

#include "adapter.h"

/* In the stand-in, these functions are NULL if the adapter is not loaded. */
#ifdef ADAPTER_IS_OPTIONAL
#define OWN_EVENT INSTR_EXPORT __attribute__((weak))
#else
#define OWN_EVENT INSTR_EXPORT
#endif

/* The task or barrier that libomp reports next on this thread is none of the program's, or is recorded already. */
OWN_EVENT void instr_openmp_ignore_next(void);

OWN_EVENT void instr_openmp_loop(bool begins);

/* For a critical section, or else an atomic one. */
enum exclusion_step { EXCLUSION_WANTED, EXCLUSION_TAKEN, EXCLUSION_GIVEN_UP };
OWN_EVENT void instr_openmp_exclusion(enum exclusion_step step, bool is_critical, const void *lock);

/* Tasks. A construct's `code` is a return address, or the place of its body. */

/* GCC gives the directive's line to the start of the body, but often an earlier line to the call. */
#define PLACE_OF_BODY(body) ((const char *)(body) + 1)

/* What libomp reports between these two belongs to the construct at `code`. The second takes what the first gave. */
OWN_EVENT void *instr_openmp_call_begin(const void *code);
OWN_EVENT void instr_openmp_call_end(void *call);

OWN_EVENT void instr_openmp_taskloop(bool begins, const void *code);

/* The first runs a task that is not deferred. The second is a taskwait or a taskgroup's end with nothing to wait for.
 */
OWN_EVENT void instr_openmp_task(void (*body)(void *), void *data, bool is_untied);
OWN_EVENT void instr_openmp_empty_wait(bool is_group, const void *code);
