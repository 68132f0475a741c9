#include "account.h"

#include <stdatomic.h>

static const struct {
    const char *name, *description;
} flows[FLOW_COUNT] = {
    [BYTES_SENT] = {"bytes_sent", "Bytes sent in messages and collectives"},
    [BYTES_RECEIVED] = {"bytes_received", "Bytes received in messages and collectives"},
    [BYTES_PUT] = {"bytes_put", "Bytes written to windows by one-sided operations"},
    [BYTES_GET] = {"bytes_get", "Bytes read from windows by one-sided operations"},
    [BYTES_READ] = {"io_bytes_read", "Bytes read from files"},
    [BYTES_WRITTEN] = {"io_bytes_written", "Bytes written to files"},
};

static _Atomic(instr_metric) metrics[FLOW_COUNT];
static instr_tally call_sites, message_sizes, matrix;

__attribute__((cold)) static instr_metric define_metric(enum flow flow)
{
    return metrics[flow] =
               instr_metric_define(flows[flow].name, "bytes", flows[flow].description, VALUE_UNSIGNED, false);
}

void accounts_open(void)
{
    /* Every MPI profile has these two, and the others only if the program needs them. */
    define_metric(BYTES_SENT);
    define_metric(BYTES_RECEIVED);
    call_sites =
        instr_tally_define(&(struct instr_tally_spec){"mpi_call_sites",
                                                      {{"call", COLUMN_REGION}, {"site", COLUMN_CODE}},
                                                      {{"visits", COLUMN_NUMBER}, {"seconds", COLUMN_SECONDS}}});
    message_sizes =
        instr_tally_define(&(struct instr_tally_spec){"mpi_message_sizes",
                                                      {{"call", COLUMN_REGION}, {"at_least", COLUMN_NUMBER}},
                                                      {{"messages", COLUMN_NUMBER}, {"bytes", COLUMN_NUMBER}}});
    matrix = instr_tally_define(&(struct instr_tally_spec){
        "mpi_matrix", {{"to", COLUMN_NUMBER}}, {{"messages", COLUMN_NUMBER}, {"bytes", COLUMN_NUMBER}}});
}

void account_visit(const struct call *call)
{
    instr_tally_add(call_sites, (uintptr_t)call->region, (uintptr_t)call->caller, 1, call->end - call->begin);
}

void account_bytes(const struct call *call, enum flow flow, uint64_t bytes)
{
    if (!call->recorded || !bytes)
        return;
    instr_metric metric = atomic_load_explicit(&metrics[flow], memory_order_acquire);
    instr_metric_add(likely(metric) ? metric : define_metric(flow), (union value){.count = bytes});
}

void account_size(const struct call *call, uint64_t bytes)
{
    uint64_t power_of_two = bytes ? (uint64_t)1 << (63 - __builtin_clzll(bytes)) : 0;
    if (call->recorded)
        instr_tally_add(message_sizes, (uintptr_t)call->region, power_of_two, 1, bytes);
}

void account_message(const struct call *call, int world_rank, uint64_t bytes)
{
    account_bytes(call, BYTES_SENT, bytes);
    account_size(call, bytes);
    if (call->recorded && world_rank >= 0)
        instr_tally_add(matrix, world_rank, 0, 1, bytes);
}
