#include "obstacles.h"

#include <string.h>

/* A variable is a register, or a *slot*: memory that the loop stores to at a fixed address. */
enum { MOST_SLOTS = 64, VARIABLE_COUNT = REGISTER_COUNT + MOST_SLOTS, NO_SLOT = -1 };

/* Longer loops are not searched for dependences through arrays. */
enum { MOST_ACCESSES = 1024 };

/* A register's value: that of `origin` at the start of the iteration, and a constant. NO_REGISTER if it is not such. */
struct linear {
    int origin;
    int64_t offset;
};

struct statement_in_loop {
    const struct instruction *instruction;
    const struct block *block;
    int slot;
    bool moves; /* its access, from one iteration to the next */
    struct linear base, index;
};

struct body {
    const struct control_flow *flow;
    ARRAY(struct statement_in_loop) statements;
    register_set written, carried; /* the latter are also read before they are written */
    register_set counters;         /* those of them to which integers are only added */
    const struct access *slots[MOST_SLOTS];
    int slot_count;
    struct linear values[FIRST_VECTOR]; /* at the end of an iteration */
    struct linear entry[FIRST_VECTOR];  /* before the first, in terms of whatever came before */
    bool has_call, has_moving_store;
    struct obstacles found;
};

static bool is_in_loop(const struct body *body, const struct block *block, int successor)
{
    uint32_t next = block->successors[successor];
    return next != NO_BLOCK && body->flow->blocks.items[next].loop == block->loop;
}

static bool sets_errno(const struct control_flow *flow, uint32_t block)
{
    if (block != NO_BLOCK)
        FOR_INSTRUCTIONS(index, &flow->blocks.items[block])
            if (flow->callees[index] && flow->callees[index]->role == CALLEE_ERRNO)
                return true;
    return false;
}

static void note_call(struct body *body, const struct callee *callee)
{
    body->has_call = true;
    if (!callee || callee->role == CALLEE_OTHER) {
        body->found.set |= OBSTACLE(CALL);
    } else if (callee->role == CALLEE_HOOK) {
        body->found.set |= OBSTACLE(HOOK);
    } else if (callee->role == CALLEE_MATHS) {
        body->found.set |= OBSTACLE(MATHS_CALL);
        if (!body->found.maths || !callee->has_vector_form)
            body->found.maths = callee;
    }
}

static void add_block(struct body *body, const struct block *block)
{
    FOR_INSTRUCTIONS(index, block) {
        const struct instruction *instruction = &body->flow->instructions.items[index];
        PUSH(&body->statements, (struct statement_in_loop){instruction, block, .slot = NO_SLOT});
        body->carried |=
            (instruction->reads | (has_access(instruction) ? address_registers(instruction) : 0)) & ~body->written;
        body->written |= instruction->writes | register_bit(instruction->step.to);
        body->found.set |= instruction->is_unvectorisable ? OBSTACLE(LONG_DOUBLE) : 0;
        if (instruction->operation == OP_CALL)
            note_call(body, body->flow->callees[index]);
    }
    body->found.branches += is_in_loop(body, block, 0) && is_in_loop(body, block, 1) &&
                            !sets_errno(body->flow, block->successors[0]) &&
                            !sets_errno(body->flow, block->successors[1]);
}

static int slot_of(const struct body *body, const struct access *access)
{
    for (int i = 0; i < body->slot_count; i++)
        if (body->slots[i]->base == access->base && body->slots[i]->index == access->index &&
            body->slots[i]->displacement == access->displacement)
            return i;
    return NO_SLOT;
}

#define FOR_STATEMENTS(each, body)                                  \
    for (struct statement_in_loop *each = (body)->statements.items; \
         each && each < (body)->statements.items + (body)->statements.count; each++)

static void find_slots(struct body *body)
{
    FOR_STATEMENTS(each, body) {
        const struct access *access = &each->instruction->access;
        if (access->stores && !(address_registers(each->instruction) & body->written) &&
            body->slot_count < MOST_SLOTS && slot_of(body, access) == NO_SLOT)
            body->slots[body->slot_count++] = access;
    }
    FOR_STATEMENTS(each, body)
        each->slot = has_access(each->instruction) ? slot_of(body, &each->instruction->access) : NO_SLOT;
}

static register_set assigned(register_set set, register_set registers, bool holds)
{
    return holds ? set | registers : set & ~registers;
}

/* Follows which registers change between iterations, and which of those hold data rather than counters. */
static void follow_data(struct body *body)
{
    register_set changing = body->carried, data = 0;
    bool has_compared_data = false;
    FOR_STATEMENTS(each, body) {
        const struct instruction *instruction = each->instruction;
        register_set address = has_access(instruction) ? address_registers(instruction) : 0;
        each->moves = address & changing;
        body->found.has_arrays |= each->moves;
        body->found.moves_vectors |= each->moves && (instruction->access.bytes > 8 || !instruction->access.bytes);
        body->has_moving_store |= each->moves && instruction->access.stores;
        body->found.set |= address & data ? OBSTACLE(GATHER) : 0;
        bool is_data = instruction->reads & data || (each->moves && instruction->access.loads) ||
                       is_arithmetic(instruction) || instruction->operation == OP_CALL;
        bool changes = is_data || instruction->reads & changing || each->slot != NO_SLOT;
        changing = assigned(changing, instruction->writes, changes);
        data = assigned(data, instruction->writes, is_data);
        if (instruction->operation == OP_INTEGER_COMPARE || instruction->operation == OP_INTEGER_ADD ||
            (instruction->operation == OP_COMPARE && !instruction->writes) ||
            (instruction->operation == OP_BRANCH && instruction->reads))
            has_compared_data = is_data;
        if (instruction->operation == OP_BRANCH && has_compared_data &&
            !(is_in_loop(body, each->block, 0) && is_in_loop(body, each->block, 1)) &&
            !sets_errno(body->flow, each->block->successors[0]) && !sets_errno(body->flow, each->block->successors[1]))
            body->found.set |= OBSTACLE(EARLY_EXIT);
    }
}

/* The set of the operations through which a value has gone. 0 if it does not come from the one that is followed. */
typedef unsigned operations;
#define OPERATION(name) (1U << OP_##name)

static operations operations_in(const operations *variables, register_set registers)
{
    operations all = 0;
    for (; registers; registers &= registers - 1)
        all |= variables[__builtin_ctzll(registers)];
    return all;
}

static int count_reached(const operations *variables, register_set registers)
{
    int count = 0;
    for (; registers; registers &= registers - 1)
        count += variables[__builtin_ctzll(registers)] != 0;
    return count;
}

static operations result_of(const struct statement_in_loop *statement, const operations *variables)
{
    const struct instruction *instruction = statement->instruction;
    const struct access *access = &instruction->access;
    operations loaded = access->loads && statement->slot != NO_SLOT ? variables[REGISTER_COUNT + statement->slot] : 0;
    operations result = operations_in(variables, instruction->reads) | loaded;
    if (result && instruction->operation == OP_MULTIPLY_ADD)
        result |=
            OPERATION(ADD) |
            (operations_in(variables, instruction->factors) || (loaded && access->is_factor) ? OPERATION(MULTIPLY) : 0);
    else if (result)
        result |= 1U << instruction->operation;
    return access->loads && operations_in(variables, address_registers(instruction)) ? result | OPERATION(OTHER)
                                                                                     : result;
}

struct cycle {
    operations through; /* from a variable back to itself */
    operations uses;    /* all that its value enters */
    bool is_scalar, is_in_array, is_in_slot;
    bool is_entangled; /* with itself or another carried value, as in a compensated sum */
};

/* A value may come back by way of other variables, and so take several iterations. */
static struct cycle cycle_of(const struct body *body, int variable)
{
    enum { ITERATIONS = 3 };
    operations variables[VARIABLE_COUNT] = {0};
    variables[variable] = OPERATION(MOVE);
    struct cycle cycle = {0};
    for (int i = 0; i < ITERATIONS && !cycle.through; i++) {
        FOR_STATEMENTS(each, body) {
            const struct instruction *instruction = each->instruction;
            operations result = result_of(each, variables);
            cycle.is_entangled |= is_arithmetic(instruction) && count_reached(variables, instruction->reads) > 1;
            for (register_set rest = instruction->writes; rest; rest &= rest - 1)
                variables[__builtin_ctzll(rest)] = result;
            if (instruction->access.stores && each->slot != NO_SLOT)
                variables[REGISTER_COUNT + each->slot] = result;
            cycle.uses |= result;
            cycle.is_scalar |= result && is_arithmetic(instruction) && !instruction->vector_bits;
            cycle.is_in_array |= result && instruction->access.stores && each->moves;
            cycle.is_in_slot |= result && instruction->access.stores && !each->moves;
        }
        cycle.through = variables[variable];
    }
    register_set own = variable < REGISTER_COUNT ? register_bit(variable) : 0;
    cycle.is_entangled |= own && count_reached(variables, body->carried & ~own);
    return cycle;
}

static void judge_variable(struct body *body, int variable)
{
    struct cycle cycle = cycle_of(body, variable);
    operations through = cycle.through & ~OPERATION(MOVE), uses = cycle.uses & ~OPERATION(MOVE);
    if (through <= OPERATION(INTEGER_ADD) && !(through & OPERATION(OTHER))) {
        body->counters |= through && variable < FIRST_VECTOR ? register_bit(variable) : 0;
        return;
    }
    /* A sum of floats may be kept as a double, or the other way round. */
    through &= ~OPERATION(CONVERT);
    uses &= ~OPERATION(CONVERT);
    bool is_reduction = uses == through && !cycle.is_in_array && !cycle.is_entangled &&
                        (through == OPERATION(ADD) || through == OPERATION(EXTREMUM) || through == OPERATION(MULTIPLY));
    /* Nothing else could make a compiler load it again, in a loop so short that it has registers to spare. */
    enum { SHORT_LOOP = 40 };
    if (variable >= REGISTER_COUNT && !body->has_call && !body->has_moving_store &&
        body->statements.count <= SHORT_LOOP)
        body->found.set |= OBSTACLE(VOLATILE);
    else if (!is_reduction)
        body->found.set |= OBSTACLE(RECURRENCE);
    else if (cycle.is_scalar)
        body->found.set |= through == OPERATION(ADD) ? OBSTACLE(SUM) : OBSTACLE(OTHER_REDUCTION);
    body->found.stores_sum |= is_reduction && cycle.is_in_slot && !body->has_call;
}

static struct linear value_of(const struct linear *values, int number)
{
    return number == NO_REGISTER || number >= FIRST_VECTOR ? (struct linear){NO_REGISTER, 0} : values[number];
}

/* `other` is the origin of a result that is no register's value plus a constant. */
static void execute(struct linear *values, const struct instruction *instruction, int other)
{
    const struct step *step = &instruction->step;
    struct linear from = value_of(values, step->to == NO_REGISTER ? NO_REGISTER : step->from);
    for (int i = 0; i < FIRST_VECTOR; i++)
        if (instruction->writes & register_bit(i))
            values[i] = (struct linear){other == NO_REGISTER ? other : other + i, 0};
    if (step->to != NO_REGISTER && step->to < FIRST_VECTOR)
        values[step->to] = (struct linear){from.origin, from.offset + step->amount};
}

/* The block before the loop may set one pointer to a[i] and another to a[i - 1]. */
static void follow_addresses(struct body *body, uint32_t header)
{
    for (int i = 0; i < FIRST_VECTOR; i++)
        body->entry[i] = body->values[i] = (struct linear){i, 0};
    const struct block *before = header ? &body->flow->blocks.items[header - 1] : NULL;
    if (before && !before->loop && before->successors[0] == header)
        FOR_INSTRUCTIONS(index, before)
            execute(body->entry, &body->flow->instructions.items[index], FIRST_VECTOR * (int)(index + 1));
    FOR_STATEMENTS(each, body) {
        each->base = value_of(body->values, each->instruction->access.base);
        each->index = value_of(body->values, each->instruction->access.index);
        /* An unscaled index and its base may stand in either order. */
        const struct access *access = &each->instruction->access;
        if (access->scale == 1 && access->base != NO_REGISTER && access->index != NO_REGISTER &&
            each->base.origin > each->index.origin) {
            struct linear base = each->base;
            each->base = each->index;
            each->index = base;
        }
        execute(body->values, each->instruction, NO_REGISTER);
    }
}

/* Adds how far a part of an address moves in an iteration. False if that is no constant. */
static bool add_stride(const struct body *body, int number, struct linear part, int scale, int64_t *stride)
{
    if (number == NO_REGISTER)
        return true;
    if (part.origin == NO_REGISTER || body->values[part.origin].origin != part.origin)
        return false;
    *stride += body->values[part.origin].offset * scale;
    return true;
}

/* 0 if it is no constant. */
static int64_t stride_of(const struct body *body, const struct statement_in_loop *statement)
{
    const struct access *access = &statement->instruction->access;
    int64_t stride = 0;
    bool is_known = add_stride(body, access->base, statement->base, 1, &stride) &&
                    add_stride(body, access->index, statement->index, access->scale, &stride);
    return is_known ? stride : 0;
}

static bool have_one_origin(const struct body *body, struct linear first, struct linear second)
{
    return value_of(body->entry, first.origin).origin == value_of(body->entry, second.origin).origin;
}

/* Of the first iteration, from the origins of its parts. */
static int64_t place_in_array(const struct body *body, const struct statement_in_loop *statement)
{
    const struct access *access = &statement->instruction->access;
    int64_t base = statement->base.offset + value_of(body->entry, statement->base.origin).offset;
    int64_t index = statement->index.offset + value_of(body->entry, statement->index.origin).offset;
    return base + index * access->scale + access->displacement;
}

static bool has_variable_stride(const struct body *body, struct linear part)
{
    return register_bit(part.origin) & body->counters && body->values[part.origin].origin != part.origin;
}

/* Looks at the other accesses to the same array. */
static void judge_access(struct body *body, const struct statement_in_loop *one)
{
    enum { NEAR_ITERATIONS = 8 };
    const struct access *access = &one->instruction->access;
    int64_t stride = stride_of(body, one), covered = 0;
    if (!access->bytes) /* that of a scalable vector */
        return;
    if (has_variable_stride(body, one->base) || has_variable_stride(body, one->index))
        body->found.set |= OBSTACLE(STRIDE);
    if (!stride)
        return;
    FOR_STATEMENTS(other, body) {
        const struct access *others = &other->instruction->access;
        if (!other->moves || !have_one_origin(body, one->base, other->base) ||
            !have_one_origin(body, one->index, other->index) || stride_of(body, other) != stride)
            continue;
        covered += others->bytes;
        int64_t distance = place_in_array(body, one) - place_in_array(body, other);
        if (access->stores && others->loads && distance % stride == 0 && distance / stride > 0 &&
            distance / stride <= NEAR_ITERATIONS)
            body->found.set |= OBSTACLE(RECURRENCE);
    }
    if (2 * covered < llabs(stride))
        body->found.set |= OBSTACLE(STRIDE);
}

struct obstacles find_obstacles(const struct control_flow *flow, const struct natural_loop *loop)
{
    struct body body = {.flow = flow};
    for (size_t i = 0; i < loop->count; i++) {
        if (i && sets_errno(flow, loop->blocks[i]))
            body.found.set |= OBSTACLE(ERRNO);
        else
            add_block(&body, &flow->blocks.items[loop->blocks[i]]);
    }
    body.carried &= body.written;
    body.found.set |= body.found.branches ? OBSTACLE(BRANCHES) : 0;
    find_slots(&body);
    follow_data(&body);
    for (int variable = 0; variable < REGISTER_COUNT + body.slot_count; variable++)
        if (variable >= REGISTER_COUNT || body.carried & register_bit(variable))
            judge_variable(&body, variable);
    follow_addresses(&body, loop->blocks[0]);
    size_t accesses = 0;
    FOR_STATEMENTS(each, &body)
        if (each->moves && accesses++ < MOST_ACCESSES)
            judge_access(&body, each);
    free(body.statements.items);
    return body.found;
}

const char *obstacles_text(unsigned set)
{
#define OBSTACLE_TEXT(name, text) text,
    static const char *const texts[] = {OBSTACLES(OBSTACLE_TEXT)};
    const char *text = NULL;
    for (int i = 0; i < OBSTACLE_COUNT; i++)
        if (set & 1U << i)
            text = text ? text_of("%s, %s", text, texts[i]) : texts[i];
    return text;
}
