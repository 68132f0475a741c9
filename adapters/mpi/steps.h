/* The bodies of call_begin and call_end. C's point-to-point calls take them in, with a constant row. */
#pragma once

#include "account.h"
#include "hooks.h"
#include "loader.h"
#include "parameter.h"

#define IS_LARGE_PLAIN false
#define IS_LARGE_NO_FORTRAN false
#define IS_LARGE_LARGE true
#define ROW_VALUE(Name, form, in_group, how)                                               \
    {                                                                                      \
        .name = "MPI_" #Name, .large = IS_LARGE_##form, .group = GROUP_##in_group, YES how \
    }

/* Of a thread's run of failed polls, the trace keeps the first few, and then each whose number is a power of two. */
enum { POLLS_ALWAYS_TRACED = 8 };

struct caller_state {
    uint64_t failed_polls;
};

extern INSTR_THREAD_LOCAL struct caller_state caller_state;
extern INTERNAL _Atomic(instr_region) call_regions[CALL_ID_COUNT];
extern INTERNAL bool calls_are_traced;

instr_region call_region_slow(enum call_id id);
void call_repay(struct call *call);

static ALWAYS_INLINE void inline_begin(struct call *call, const struct row *row, enum call_id id, bool fortran,
                                       const void *caller)
{
    /* MPICH's Fortran layer and ROMIO call MPI_*, which must not count again. The program's callbacks must. */
    call->nested = instr_inside_mpi;
    if (unlikely(call->nested) && is_library_code(caller)) {
        call->row = NULL;
        return;
    }
    instr_inside_mpi = true;

    instr_region region = atomic_load_explicit(&call_regions[id], memory_order_acquire);
    if (unlikely(!region))
        region = call_region_slow(id);
    call->row = row;
    call->region = region;
    call->caller = caller;
    call->fortran = fortran;
    call->fruitless = false;
    call->loans = NULL;
    if (unlikely(caller_state.failed_polls >= POLLS_ALWAYS_TRACED))
        instr_trace_mark();
    call->begin = likely(region) ? instr_now() : 0;
    call->recorded = likely(region) && instr_enter(region, call->begin);
    call->traced = call->recorded & calls_are_traced;
    if (row->before)
        row->before(call);
}

static inline void thin_out_polls(const struct call *call)
{
    uint64_t count = caller_state.failed_polls = call->fruitless && !call->nested ? caller_state.failed_polls + 1 : 0;
    if (unlikely(count > POLLS_ALWAYS_TRACED) && count & (count - 1))
        instr_trace_rewind();
}

static ALWAYS_INLINE int inline_end(struct call *call, const struct row *row, int result)
{
    if (unlikely(!call->row))
        return result;
    call->result = result;
    call->site = NULL;
    call->end = 0;
    if (likely(call->recorded)) {
        call->end = instr_now();
        account_visit(call);
    }
    if (likely(result == MPI_SUCCESS) && row->after)
        row->after(call);
    if (unlikely(result != MPI_SUCCESS) && row->failed)
        row->failed(call);
    if (likely(call->recorded))
        instr_leave(call->region, call->end);
    if (call->traced)
        thin_out_polls(call);
    if (unlikely(call->loans))
        call_repay(call);
    instr_inside_mpi = call->nested;
    return result;
}
