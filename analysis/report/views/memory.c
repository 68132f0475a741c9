#include "views.h"

#include "rows.h"

void memory_view(const struct study *study, const struct view_options *options, struct tables *tables)
{
    (void)options;
    static const struct column columns[] = {
        {"allocated_bytes", "Allocated", CELL_BYTES, 0}, {"freed_bytes", "Freed", CELL_BYTES, 0},
        {"leaked_bytes", "Never freed", CELL_BYTES, 0},  {"peak_heap_bytes", "Heap's peak", CELL_BYTES, OPTIONAL},
        {"visits", "Visits", CELL_COUNT, OPTIONAL},      {"call_path", "Call path", CELL_PATH, 0},
    };
    struct view_table *table = ADD_TABLE(tables, "allocations", "Allocations", columns);
    table->note = "Sums over all threads, without callees. The peak is the most that one process held just after an "
                  "allocation there.";
    double *allocated = new_path_values(study, "allocation_size"), *freed = new_path_values(study, "deallocation_size");
    double *leaked = new_path_values(study, "bytes_leaked");
    double *peak = new_path_values(study, "maximum_heap_memory_allocated");
    FOR_PATHS(id, study)
        if (study->paths[id].is_selected && allocated[id] + freed[id] > 0)
            ADD_ROW(table, NUMBER(allocated[id]), NUMBER(freed[id]), NUMBER(leaked[id]), NUMBER(peak[id]),
                    NUMBER(study->paths[id].visits), CALL_PATH(study, id));
    free(allocated);
    free(freed);
    free(leaked);
    free(peak);
    sort_table(table, "allocated_bytes");
    if (cubex_metric(study->experiment.profile, "allocation_size") == NO_ID)
        tables->missing =
            "No allocation was recorded. Link with 'instr --memory ...', or run under 'instr-run --memory'.";
}
