#include "tasks.h"

#include <string.h>

def_id tasks_path(const struct cubex *profile)
{
    const struct definitions *definitions = cubex_definitions(profile);
    for (def_id id = 0; id < count_of(definitions, KIND_CALLPATH); id++) {
        const struct callpath_def *path = callpath_at(definitions, id);
        const struct region_def *region = region_at(definitions, path->region);
        if (path->parent != NO_ID && callpath_at(definitions, path->parent)->parent == NO_ID &&
            strcmp(string_at(definitions, region->name), "TASKS") == 0 &&
            strcmp(string_at(definitions, region->role), "artificial") == 0)
            return id;
    }
    return NO_ID;
}

bool is_task_stub(const struct cubex *profile, def_id tasks, def_id path)
{
    const struct definitions *definitions = cubex_definitions(profile);
    const struct callpath_def *call = callpath_at(definitions, path);
    const char *role = string_at(definitions, region_at(definitions, call->region)->role);
    return tasks != NO_ID && call->parent != NO_ID && call->parent != tasks &&
           cubex_subtree_end(profile, path) == path + 1 &&
           (strcmp(role, "task") == 0 || strcmp(role, "untied task") == 0);
}
