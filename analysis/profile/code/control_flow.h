/* The basic blocks and innermost loops of a function. */
#pragma once

#include "callees.h"
#include "instructions.h"

#define NO_BLOCK UINT32_MAX

struct block {
    uint32_t first, end;    /* its instructions */
    uint32_t successors[2]; /* NO_BLOCK where there is none in the function */
    uint32_t loop;          /* one more than the number of the innermost loop that holds it, or 0 */
};

/* Its header comes first, and each other block after those that lead to it. */
struct natural_loop {
    uint32_t *blocks;
    size_t count;
};

struct control_flow {
    struct instructions instructions;
    const struct callee **callees; /* by instruction; NULL unless it calls a function with a name */
    uint32_t *block_of;            /* by instruction */
    ARRAY(struct block) blocks;
    ARRAY(struct natural_loop) loops;
};

/* Takes the instructions, of which there must be one, and their callees. */
void find_control_flow(struct control_flow *flow);
void control_flow_free(struct control_flow *flow);

#define FOR_INSTRUCTIONS(index, block) for (uint32_t index = (block)->first; index < (block)->end; index++)

static inline const struct instruction *last_instruction(const struct control_flow *flow, const struct block *block)
{
    return &flow->instructions.items[block->end - 1];
}

/* The function that reports a failed check, if a block only leads to its call; else NULL. */
const struct callee *failure_at(const struct control_flow *flow, uint32_t block);
