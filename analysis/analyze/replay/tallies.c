#include "replay.h"

def_id callpath_of(struct replay *replay, def_id parent, def_id region)
{
    def_id id =
        define(&replay->program->trace.definitions, KIND_CALLPATH, &(struct callpath_def){parent, region, NO_ID});
    require_memory(id != NO_ID);
    return id;
}

uint32_t find_tally(struct replay *replay, def_id location, def_id callpath)
{
    struct key key = {location, callpath};
    struct slot *slot = table_find(&replay->tally_ids, key);
    if (!slot->number) {
        def_id region = callpath_at(&replay->program->trace.definitions, callpath)->region;
        struct tally tally = {.callpath = callpath, .location = location};
        tally.traits = region == NO_ID ? 0 : replay->program->kinds[region].traits;
        require_memory(replay->analysis->tallies.count < PATH_HOP);
        PUSH(&replay->analysis->tallies, tally);
        table_fill(&replay->tally_ids, slot, key, replay->analysis->tallies.count);
    }
    return (uint32_t)slot->number - 1;
}

void add_nodes(struct actor *actor, const struct node *nodes, size_t count)
{
    for (const struct node *node = nodes; node < nodes + count; node++) {
        bool is_in_team =
            node->parent == NO_ID ? actor->nodes.count == NODE_TEAM_ROOT : actor->nodes.items[node->parent].is_in_team;
        PUSH(&actor->nodes, (struct bound_node){*node, NO_ID, NO_ID, is_in_team});
    }
}

static def_id root_callpath(struct replay *replay, const struct actor *actor, uint32_t node)
{
    const struct program *program = replay->program;
    def_id root = callpath_of(replay, NO_ID, NO_ID);
    if (node == NODE_TASK_ROOT)
        return callpath_of(replay, root, program->tasks_region);
    if (node == NODE_TEAM_ROOT)
        return actor->team_root == NO_ID ? root : actor->team_root;
    bool is_primary = program->processes[actor->process].first_location == actor->location;
    return is_primary || program->is_worker[actor->location] ? root
                                                             : callpath_of(replay, root, program->threads_region);
}

uint32_t bind_node(struct replay *replay, struct actor *actor, uint32_t node)
{
    struct bound_node *nodes = actor->nodes.items;
    struct key key = {node, actor->team_root};
    struct slot *known = nodes[node].is_in_team ? table_find(&actor->bindings, key) : NULL;
    if (known && known->number) {
        nodes[node].team_root = actor->team_root;
        return nodes[node].tally = (uint32_t)known->number - 1;
    }
    for (uint32_t each = node; each != NO_ID; each = nodes[each].node.parent) {
        if (nodes[each].tally != NO_ID && (!nodes[each].is_in_team || nodes[each].team_root == actor->team_root))
            break;
        PUSH(&replay->unbound, each);
    }
    while (replay->unbound.count) {
        uint32_t each = replay->unbound.items[--replay->unbound.count];
        struct node own = nodes[each].node;
        def_id callpath = own.parent == NO_ID
                              ? root_callpath(replay, actor, each)
                              : callpath_of(replay, tally_at(replay, nodes[own.parent].tally)->callpath, own.region);
        nodes[each].tally = find_tally(replay, actor->location, callpath);
        nodes[each].team_root = actor->team_root;
    }
    if (known)
        table_fill(&actor->bindings, known, key, (uintptr_t)nodes[node].tally + 1);
    return nodes[node].tally;
}

int64_t *waits_of(struct tally *tally)
{
    return tally->waits ? tally->waits : (tally->waits = NEW(int64_t, PATTERN_COUNT));
}

struct cost *cost_of(struct tally *tally)
{
    return tally->cost ? tally->cost : (tally->cost = NEW(struct cost, 1));
}
