/* What calls add to the profile's metrics and to the tallies. Nothing is added for a call that is not recorded. */
#pragma once

#include "call.h"

enum flow { BYTES_SENT, BYTES_RECEIVED, BYTES_PUT, BYTES_GET, BYTES_READ, BYTES_WRITTEN, FLOW_COUNT };

/* Once, before the others. */
void accounts_open(void);

void account_visit(const struct call *call);
void account_bytes(const struct call *call, enum flow flow, uint64_t bytes);

/* One entry in the call's histogram of sizes. */
void account_size(const struct call *call, uint64_t bytes);

/* A point-to-point message that leaves this process. `world_rank` is negative for a peer outside the job. */
void account_message(const struct call *call, int world_rank, uint64_t bytes);

/* A datatype is only looked at if there are elements of it, as it need not be valid otherwise. */
static inline uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return (uint64_t)count * size;
}

/* A trace event of a call, if the call is in the trace. */
#define TRACE(call, event, time, ...) ((call)->traced ? INSTR_TRACE(event, (call)->time, __VA_ARGS__) : (void)0)
#define TRACE_BARE(call, event, time) ((call)->traced ? instr_trace(EVENT_##event, (call)->time, NULL, 0) : (void)0)
