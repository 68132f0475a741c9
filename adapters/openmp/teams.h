/* The record of a team, which its members share. */
#pragma once

#include "state.h"

#include <sched.h>
#include <time.h>

/* Filled in by the forking thread, and read by the members as they begin. A field is written only when it changes, so
 * that a repeated region moves no cache line between threads. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each part has its own cache lines */
struct team {
    struct pooled pooled;

    _Alignas(CACHE_LINE) struct fork {
        instr_path path;
        instr_region region;
        const void *code;
        uintptr_t combined, nested, traced; /* as wide as the rest so that memcmp sees no padding */
    } fork;
    unsigned capacity, size;
    _Atomic instr_thread *members;
    atomic_uint seated; /* one more than the highest index whose thread has asked for its location */

    /* For the trace. */
    _Alignas(CACHE_LINE) struct known_team expected;
    uint32_t *numbers;
    atomic_uint arrived;
    _Atomic uint64_t decision; /* DECIDED, with the communicator */
};

/* Yields the CPU. False once that has gone on for longer than any thread should need to start. */
__attribute__((cold)) static inline bool wait_a_little(time_t *deadline)
{
    enum { PATIENCE_SECONDS = 3 };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!*deadline)
        *deadline = now.tv_sec + PATIENCE_SECONDS;
    sched_yield();
    return now.tv_sec < *deadline;
}

/* communicators.c: teams as the trace names them. */

/* For the forking thread, before the members begin. */
void team_trace_fork(struct thread *thread, struct team *team, unsigned requested);

/* For each member. 0 if they could not agree. */
instr_handle team_communicator(struct thread *thread, struct team *team, unsigned size, unsigned index);

/* The calling thread as a team of its own. */
instr_handle team_of_one(struct thread *thread);
