#include "account.h"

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

INSTR_THREAD_LOCAL struct site *sites;
_Atomic(instr_metric) flow_metrics[FLOW_COUNT];
static instr_tally call_sites, message_sizes, matrix;

instr_metric flow_metric_slow(enum flow flow)
{
    instr_metric metric =
        instr_metric_define(flows[flow].name, "bytes", flows[flow].description, VALUE_UNSIGNED, false);
    flow_metrics[flow] = metric;
    return metric;
}

void accounts_open(void)
{
    /* Every MPI profile has these two, and the others only if the program needs them. */
    flow_metric_slow(BYTES_SENT);
    flow_metric_slow(BYTES_RECEIVED);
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

struct site *site_slow(const struct call *call)
{
    if (!sites)
        sites = instr_allocate(sizeof *sites << SITE_BITS);
    if (!sites)
        return NULL;
    struct site *site = site_slot(call->caller);
    *site = (struct site){.caller = call->caller,
                          .region = call->region,
                          .visits = instr_tally_sums(call_sites, (uintptr_t)call->region, (uintptr_t)call->caller)};
    return site;
}

void site_change_size(struct site *site, uint64_t size_class)
{
    site->size_class = size_class;
    site->sizes = instr_tally_sums(message_sizes, (uintptr_t)site->region, size_class);
}

void site_change_peer(struct site *site, int world_rank)
{
    site->world_rank = world_rank;
    site->messages = instr_tally_sums(matrix, world_rank, 0);
}

void account_delay(struct call *call)
{
    uint64_t now = instr_now();
    if (call->site)
        instr_sums_add(call->site->visits, 0, now - call->end);
    call->end = now;
}
