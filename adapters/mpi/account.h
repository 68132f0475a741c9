/* What calls add to the profile's metrics and to the tallies. Nothing is added for a call that is not recorded. */
#pragma once

#include "call.h"

#include <stdatomic.h>

enum flow { BYTES_SENT, BYTES_RECEIVED, BYTES_PUT, BYTES_GET, BYTES_READ, BYTES_WRITTEN, FLOW_COUNT };

/* A call site tends to repeat its peer and its size, so each thread keeps the tally rows that its sites used last. */
struct site {
    const void *caller;
    instr_region region;
    uint64_t *visits, *sizes, *messages;
    uint64_t size_class;
    int world_rank;
};

enum { SITE_BITS = 6 };
extern INSTR_THREAD_LOCAL struct site *sites;
extern INTERNAL _Atomic(instr_metric) flow_metrics[FLOW_COUNT];

/* Once, before the others. */
void accounts_open(void);

instr_metric flow_metric_slow(enum flow flow);
struct site *site_slow(const struct call *call);
void site_change_size(struct site *site, uint64_t size_class);
void site_change_peer(struct site *site, int world_rank);

static inline struct site *site_slot(const void *caller)
{
    return &sites[(uintptr_t)caller * 0x9e3779b97f4a7c15 >> (64 - SITE_BITS)];
}

/* For a recorded call that has its end. It comes before the rest. */
static ALWAYS_INLINE void account_visit(struct call *call)
{
    struct site *site = likely(sites) ? site_slot(call->caller) : NULL;
    if (unlikely(!site || site->caller != call->caller || site->region != call->region))
        site = site_slow(call);
    call->site = site;
    if (likely(site))
        instr_sums_add(site->visits, 1, call->end - call->begin);
}

/* Moves the end of a call to now. */
void account_delay(struct call *call);

static inline void account_bytes(const struct call *call, enum flow flow, uint64_t bytes)
{
    if (unlikely(!call->recorded || !bytes))
        return;
    instr_metric metric = atomic_load_explicit(&flow_metrics[flow], memory_order_acquire);
    instr_metric_add(likely(metric) ? metric : flow_metric_slow(flow), (union value){.count = bytes});
}

/* One entry in the call's histogram of sizes. */
static inline void account_size(const struct call *call, uint64_t bytes)
{
    struct site *site = call->site;
    if (unlikely(!site))
        return;
    uint64_t size_class = bytes ? (uint64_t)1 << (63 - __builtin_clzll(bytes)) : 0;
    if (unlikely(!site->sizes || site->size_class != size_class))
        site_change_size(site, size_class);
    instr_sums_add(site->sizes, 1, bytes);
}

/* A point-to-point message that leaves this process. `world_rank` is negative for a peer outside the job. */
static ALWAYS_INLINE void account_message(const struct call *call, int world_rank, uint64_t bytes)
{
    account_bytes(call, BYTES_SENT, bytes);
    account_size(call, bytes);
    struct site *site = call->site;
    if (unlikely(!site || world_rank < 0))
        return;
    if (unlikely(!site->messages || site->world_rank != world_rank))
        site_change_peer(site, world_rank);
    instr_sums_add(site->messages, 1, bytes);
}

/* A datatype is only looked at if there are elements of it, as it need not be valid otherwise. */
static inline uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    /* The commonest types need no call. */
    MPI_Count known = type == MPI_DOUBLE                     ? sizeof(double)
                      : type == MPI_BYTE || type == MPI_CHAR ? 1
                      : type == MPI_INT                      ? sizeof(int)
                      : type == MPI_FLOAT                    ? sizeof(float)
                                                             : 0;
    if (known)
        return count > 0 ? (uint64_t)count * known : 0;
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return (uint64_t)count * size;
}

/* A trace event of a call, if the call is in the trace. */
#define TRACE(call, event, time, ...) ((call)->traced ? INSTR_TRACE(event, (call)->time, __VA_ARGS__) : (void)0)
#define TRACE_BARE(call, event, time) ((call)->traced ? instr_trace(EVENT_##event, (call)->time, NULL, 0) : (void)0)
