#include "control_flow.h"

#include <string.h>

static bool never_returns(const struct control_flow *flow, size_t index)
{
    return flow->callees[index] && flow->callees[index]->never_returns;
}

/* The instruction to which this one may jump, or the number of instructions. */
static size_t target_of(const struct instructions *instructions, const struct instruction *jump)
{
    if ((jump->operation != OP_BRANCH && jump->operation != OP_JUMP) || jump->target < 0 || jump->target > UINT32_MAX)
        return instructions->count;
    size_t index = instruction_at(instructions, (uint32_t)jump->target);
    return instructions->items[index].offset == jump->target ? index : instructions->count;
}

static void find_blocks(struct control_flow *flow)
{
    const struct instructions *code = &flow->instructions;
    SCOPED bool *is_first = NEW(bool, code->count + 1);
    for (size_t i = 0; i < code->count; i++) {
        is_first[i + 1] |= code->items[i].operation > OP_CALL || never_returns(flow, i);
        is_first[target_of(code, &code->items[i])] = true;
    }
    flow->block_of = NEW(uint32_t, code->count + 1);
    for (uint32_t i = 0; i < code->count; i++) {
        if (!i || is_first[i])
            PUSH(&flow->blocks, (struct block){.first = i});
        flow->block_of[i] = (uint32_t)flow->blocks.count - 1;
        flow->blocks.items[flow->block_of[i]].end = i + 1;
    }
    flow->block_of[code->count] = NO_BLOCK;
    for (struct block *block = flow->blocks.items; block < flow->blocks.items + flow->blocks.count; block++) {
        const struct instruction *last = last_instruction(flow, block);
        bool goes_on = last->operation <= OP_BRANCH && !never_returns(flow, block->end - 1);
        block->successors[0] = goes_on ? flow->block_of[block->end] : NO_BLOCK;
        block->successors[1] = flow->block_of[target_of(code, last)];
    }
}

/* A block in a depth-first search. Its descendants are entered after it, and left before it. */
struct vertex {
    uint32_t entered, left; /* from 1 */
    unsigned next_successor;
    uint32_t last_edge; /* one more than the number of an edge to it, which is twice its source and 0 or 1 */
    bool is_header;
    uint32_t gathered_for; /* one more than a header */
};

struct graph {
    struct control_flow *flow;
    struct vertex *vertices;
    uint32_t *earlier_edges; /* to the same block, as `last_edge` */
    uint32_t *stack, clock;
};

static void search_from(struct graph *graph, uint32_t root)
{
    size_t depth = 0;
    graph->stack[depth++] = root;
    graph->vertices[root].entered = ++graph->clock;
    while (depth) {
        uint32_t block = graph->stack[depth - 1];
        struct vertex *from = &graph->vertices[block];
        if (from->next_successor == 2) {
            from->left = ++graph->clock;
            depth--;
            continue;
        }
        uint32_t edge = 2 * block + from->next_successor++,
                 next = graph->flow->blocks.items[block].successors[edge % 2];
        if (next == NO_BLOCK)
            continue;
        struct vertex *target = &graph->vertices[next];
        graph->earlier_edges[edge] = target->last_edge;
        target->last_edge = edge + 1;
        target->is_header |= target->entered && !target->left;
        if (!target->entered) {
            target->entered = ++graph->clock;
            graph->stack[depth++] = next;
        }
    }
}

static int by_falling_exit(const void *left, const void *right, void *vertices)
{
    const struct vertex *all = vertices;
    return COMPARE(all[*(const uint32_t *)right].left, all[*(const uint32_t *)left].left);
}

/* A loop has those descendants of its header that lead back to it. It is innermost if none of them is a header. */
static void add_if_innermost(struct graph *graph, uint32_t header)
{
    struct vertex *vertices = graph->vertices;
    size_t count = 0;
    graph->stack[count++] = header;
    vertices[header].gathered_for = header + 1;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t edge = vertices[graph->stack[i]].last_edge; edge; edge = graph->earlier_edges[edge - 1]) {
            struct vertex *source = &vertices[(edge - 1) / 2];
            if (source->gathered_for == header + 1 || source->entered < vertices[header].entered ||
                source->left > vertices[header].left)
                continue;
            if (source->is_header)
                return;
            source->gathered_for = header + 1;
            graph->stack[count++] = (edge - 1) / 2;
        }
    }
    struct natural_loop loop = {memcpy(NEW(uint32_t, count), graph->stack, count * sizeof(uint32_t)), count};
    qsort_r(loop.blocks, count, sizeof *loop.blocks, by_falling_exit, vertices);
    PUSH(&graph->flow->loops, loop);
    for (size_t i = 0; i < count; i++)
        graph->flow->blocks.items[loop.blocks[i]].loop = (uint32_t)graph->flow->loops.count;
}

void find_control_flow(struct control_flow *flow)
{
    find_blocks(flow);
    size_t count = flow->blocks.count;
    struct graph graph = {flow, NEW(struct vertex, count), NEW(uint32_t, 2 * count), NEW(uint32_t, count), 0};
    /* The cases of a switch and the handlers of exceptions have no edge that leads to them. */
    for (uint32_t block = 0; block < count; block++)
        if (!graph.vertices[block].entered)
            search_from(&graph, block);
    for (uint32_t block = 0; block < count; block++)
        if (graph.vertices[block].is_header)
            add_if_innermost(&graph, block);
    FREE_ALL(graph.vertices, graph.earlier_edges, graph.stack);
}

void control_flow_free(struct control_flow *flow)
{
    for (size_t i = 0; i < flow->loops.count; i++)
        free(flow->loops.items[i].blocks);
    FREE_ALL(flow->instructions.items, flow->callees, flow->block_of, flow->blocks.items, flow->loops.items);
}

const struct callee *failure_at(const struct control_flow *flow, uint32_t block)
{
    enum { MOST_BLOCKS = 3 };
    for (int i = 0; i < MOST_BLOCKS && block != NO_BLOCK; i++) {
        const struct block *next = &flow->blocks.items[block];
        FOR_INSTRUCTIONS(index, next)
            if (flow->callees[index] && flow->callees[index]->reports_failure)
                return flow->callees[index];
        enum operation last = last_instruction(flow, next)->operation;
        block = last == OP_BRANCH ? NO_BLOCK : next->successors[last == OP_JUMP];
    }
    return NULL;
}
