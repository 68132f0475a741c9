#include "oddities.h"

void note_oddities(struct part *part, const struct snapshot *snapshot)
{
    /* A process that has only just started has simply not reached its first function. */
    if (snapshot->process.ending == ENDING_NONE && snapshot->process.nanoseconds < 1000000000)
        return;
    if (snapshot->process.unwinding || snapshot->process.is_preloaded)
        return;
    bool has_filtered = false;
    for (size_t i = 0; i < snapshot->regions.count; i++) {
        const struct snapshot_region *region = &snapshot->regions.items[i];
        if (region->form != FORM_FUNCTION && (region->paradigm != PARADIGM_USER || region->role == ROLE_ARTIFICIAL))
            continue;
        if (!region->is_dropped || region->flags & REGION_THROTTLED)
            return;
        has_filtered = true;
    }
    part_note(part,
              part_text(part, has_filtered
                                  ? "the filter (INSTR_FILTERING_FILE) excluded every function that was called"
                                  : "no function was measured: the program's objects were compiled without instr, "
                                    "or with --nocompiler. Compile them with instr as well as linking with it."));
}
