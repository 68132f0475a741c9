#include "groups.h"

#include "store.h"

#include <fnmatch.h>
#include <stdlib.h>

#define GROUP_ROW(name, is_filterable, paradigm) {#name, paradigm, is_filterable},
static const struct {
    const char *name, *paradigm;
    bool is_filterable;
} groups[] = {GROUPS(GROUP_ROW)};

const char *group_name(enum group group)
{
    return groups[group].name;
}

bool group_is_filterable(enum group group)
{
    return groups[group].is_filterable;
}

static enum group group_of_paradigm(const char *paradigm)
{
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        if (*groups[group].paradigm && fnmatch(groups[group].paradigm, paradigm, FNM_EXTMATCH) == 0)
            return group;
    }
    return GROUP_USR;
}

enum group *groups_of_regions(const struct definitions *definitions)
{
    enum group *result = NEW(enum group, count_of(definitions, KIND_REGION));
    bool *leads_to_library = NEW(bool, count_of(definitions, KIND_CALLPATH));
    for (def_id id = 0; id < count_of(definitions, KIND_REGION); id++)
        result[id] = group_of_paradigm(string_at(definitions, region_at(definitions, id)->paradigm));
    for (def_id id = count_of(definitions, KIND_CALLPATH); id--;) {
        const struct callpath_def *path = callpath_at(definitions, id);
        if (leads_to_library[id] && result[path->region] == GROUP_USR)
            result[path->region] = GROUP_COM;
        if (path->parent != NO_ID)
            leads_to_library[path->parent] |= leads_to_library[id] || result[path->region] > GROUP_COM;
    }
    free(leads_to_library);
    return result;
}
