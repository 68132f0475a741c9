#include "results.h"

#include "call_order.h"

struct results results_of(const struct analysis *analysis)
{
    const struct definitions *definitions = &analysis->program->trace.definitions;
    uint32_t count = count_of(definitions, KIND_CALLPATH), *positions = call_order(definitions, false);
    require_memory(positions);
    struct results results = {analysis, NEW(struct path_totals, count)};
    for (def_id id = 0; id < count; id++)
        results.paths[id].cnode = positions[id];
    free(positions);
    for (size_t i = 0; i < analysis->tallies.count; i++) {
        const struct tally *tally = &analysis->tallies.items[i];
        results.paths[tally->callpath].time += (double)time_of(tally);
        results.paths[tally->callpath].critical += (double)tally->critical;
    }
    return results;
}

double imbalance_of(const struct results *results, def_id callpath)
{
    const struct path_totals *totals = &results->paths[callpath];
    return larger(totals->critical - totals->time / results->analysis->program->location_count, 0);
}
