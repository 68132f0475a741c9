#include "hot_function.h"

#include "library_code.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

static const unsigned widths[WIDTH_COUNT] = {SCALABLE_BITS, 64, 128, 256, 512};

void mix_add(struct mix *sum, const struct mix *part, double factor)
{
    sum->all += factor * part->all;
    sum->scalar += factor * part->scalar;
    for (int i = 0; i < WIDTH_COUNT; i++)
        sum->packed[i] += factor * part->packed[i];
    sum->loads += factor * part->loads;
    sum->stores += factor * part->stores;
    sum->divisions += factor * part->divisions;
    sum->maths_calls += factor * part->maths_calls;
    sum->baseline += factor * part->baseline;
}

double packed_weight(const struct mix *mix)
{
    double sum = 0;
    for (int i = 0; i < WIDTH_COUNT; i++)
        sum += mix->packed[i];
    return sum;
}

double vector_share(const struct mix *mix)
{
    double packed = packed_weight(mix);
    return packed + mix->scalar > 0 ? packed / (packed + mix->scalar) : NAN;
}

unsigned main_vector_bits(const struct mix *mix)
{
    int most = 0;
    for (int i = 1; i < WIDTH_COUNT; i++)
        most = mix->packed[i] > mix->packed[most] ? i : most;
    return mix->packed[most] > 0 ? widths[most] : 0;
}

/* The seconds of the samples at an instruction. */
struct sampled_instruction {
    double own, in_callee;
};

static void attach_tables(struct hot_function *function)
{
    const struct definitions *texts = function->texts;
    const struct function_code *code = function->code;
    const struct instructions *instructions = &function->flow.instructions;
    function->places = NEW(struct source_place, instructions->count);
    function->flow.callees = NEW(const struct callee *, instructions->count);
    struct source_place place = {"", 0};
    for (size_t i = 0, line = 0, call = 0; i < instructions->count; i++) {
        const struct instruction *instruction = &instructions->items[i];
        for (; line < code->lines.count && code->lines.items[line].offset <= instruction->offset; line++)
            place = (struct source_place){string_at(texts, code->lines.items[line].file), code->lines.items[line].line};
        function->places[i] = place;
        uint32_t end = instruction->offset + instruction->size;
        for (; call < code->calls.count && code->calls.items[call].end <= end; call++)
            if (code->calls.items[call].end == end && instruction->operation == OP_CALL)
                function->flow.callees[i] = callee_named(string_at(texts, code->calls.items[call].callee));
    }
}

static struct sampled_instruction *new_sampled_instructions(const struct hot_function *function)
{
    const struct control_flow *flow = &function->flow;
    struct sampled_instruction *sampled = NEW(struct sampled_instruction, flow->instructions.count);
    for (size_t i = 0; i < function->code->samples.count; i++) {
        const struct code_sample *sample = &function->code->samples.items[i];
        size_t index = instruction_at(&flow->instructions, sample->offset);
        *(sample->is_in_callee ? &sampled[index].in_callee : &sampled[index].own) += function->sample_seconds[i];
    }
    return sampled;
}

/* Texts are in a table, so equal ones are the same. */
static bool is_same_place(struct source_place first, struct source_place second)
{
    return first.line == second.line && first.file == second.file;
}

/* Two independent operations start in a cycle, but one that has to wait for the last takes about four. */
static double cost_of(const struct instruction *instruction, bool is_in_sum)
{
    enum operation operation = instruction->operation;
    bool adds_to_sum = is_in_sum && !instruction->vector_bits && (operation == OP_ADD || operation == OP_MULTIPLY_ADD);
    return adds_to_sum || operation == OP_DIVIDE || operation == OP_ROOT ? 8 : 1;
}

/* An arithmetic instruction's cost, over the mean of those that its line has in the block. */
static double relative_cost(const struct hot_function *function, uint32_t index)
{
    enum { REACH = 256 }; /* so that a huge block does not take its square */
    const struct instruction *instructions = function->flow.instructions.items;
    const struct block *block = &function->flow.blocks.items[function->flow.block_of[index]];
    bool is_in_sum = block->loop && function->loops.items[block->loop - 1].obstacles.set & OBSTACLE(SUM);
    uint32_t first = block->first + (index - block->first) / REACH * REACH;
    double count = 0, costs = 0;
    for (uint32_t i = first; i < block->end && i < first + REACH; i++) {
        if (is_arithmetic(&instructions[i]) && is_same_place(function->places[i], function->places[index])) {
            count++;
            costs += cost_of(&instructions[i], is_in_sum);
        }
    }
    return count * ratio(cost_of(&instructions[index], is_in_sum), costs);
}

static void add_arithmetic(struct mix *mix, unsigned bits, double weight)
{
    mix->scalar += bits ? 0 : weight;
    for (int i = 0; i < WIDTH_COUNT; i++)
        mix->packed[i] += widths[i] == bits ? weight : 0;
}

static bool is_maths(const struct callee *callee)
{
    return callee && callee->role != CALLEE_OTHER && callee->role != CALLEE_HOOK;
}

static void weigh_block(struct hot_function *function, const struct sampled_instruction *sampled,
                        const struct block *block)
{
    double seconds = 0, in_maths = 0;
    FOR_INSTRUCTIONS(index, block) {
        seconds += sampled[index].own;
        in_maths += is_maths(function->flow.callees[index]) ? sampled[index].in_callee : 0;
    }
    /* A block whose samples all fell in its maths calls has run all the same. */
    double even = larger(seconds, in_maths / 100) / (block->end - block->first);
    FOR_INSTRUCTIONS(index, block) {
        const struct instruction *instruction = &function->flow.instructions.items[index];
        const struct callee *callee = function->flow.callees[index];
        struct mix *mix = &function->mixes[index];
        *mix = (struct mix){.all = even,
                            .loads = instruction->access.loads ? even : 0,
                            .stores = instruction->access.stores ? even : 0};
        if (is_maths(callee)) {
            mix->maths_calls = mix->all += sampled[index].in_callee;
            /* A call stands for one instruction of its kind, so that a line of nothing else has a figure. */
            if (callee->role != CALLEE_VECTOR_MATHS || callee->vector_bits)
                add_arithmetic(mix, callee->vector_bits, even);
        }
        if (!is_arithmetic(instruction) || even <= 0)
            continue;
        double weight = even * relative_cost(function, index);
        add_arithmetic(mix, instruction->vector_bits, weight);
        mix->baseline = instruction->vector_bits && instruction->is_baseline ? weight : 0;
        mix->divisions = instruction->operation == OP_DIVIDE || instruction->operation == OP_ROOT ? weight : 0;
    }
}

/* The check that a block ends in. Where the flags ask for checks, so is a branch to the function's cold part. */
static enum check check_after(const struct hot_function *function, const struct block *block)
{
    if (last_instruction(&function->flow, block)->operation != OP_BRANCH)
        return CHECK_NONE;
    for (int i = 0; i < 2; i++) {
        const struct callee *failure = failure_at(&function->flow, block->successors[i]);
        /* gfortran checks each ALLOCATE in any build. */
        if (failure && (failure->check != CHECK_BOUNDS || !function->build.flags || function->build.check))
            return failure->check;
    }
    return block->successors[1] == NO_BLOCK ? function->build.check : CHECK_NONE;
}

static void weigh_checks(struct hot_function *function, const struct sampled_instruction *sampled)
{
    const struct control_flow *flow = &function->flow;
    double seconds[CHECK_COUNT] = {0};
    for (const struct block *block = flow->blocks.items; block < flow->blocks.items + flow->blocks.count; block++) {
        double even = function->mixes[block->end - 1].all;
        enum check check = even > 0 ? check_after(function, block) : CHECK_NONE;
        seconds[check] += even * smaller(check_kinds[check].instructions, block->end - block->first);
        FOR_INSTRUCTIONS(index, block) {
            const struct callee *callee = flow->callees[index];
            if (callee && callee->check && !callee->reports_failure)
                seconds[callee->check] += sampled[index].in_callee + even * check_kinds[callee->check].instructions;
        }
    }
    for (enum check check = CHECK_NONE + 1; check < CHECK_COUNT; check++) {
        function->check = seconds[check] > seconds[function->check] ? check : function->check;
        function->check_seconds += seconds[check];
    }
}

/* The heaviest of those in a loop, by one more than its number; or for 0, of all. */
static const struct code_sample *heaviest_sample(const struct hot_function *function, uint32_t loop)
{
    const struct control_flow *flow = &function->flow;
    const struct code_sample *samples = function->code->samples.items, *heaviest = NULL;
    for (size_t i = 0; i < function->code->samples.count; i++) {
        if (loop &&
            flow->blocks.items[flow->block_of[instruction_at(&flow->instructions, samples[i].offset)]].loop != loop)
            continue;
        if (function->sample_seconds[i] > 0 &&
            (!heaviest || samples[i].is_in_callee < heaviest->is_in_callee ||
             (samples[i].is_in_callee == heaviest->is_in_callee &&
              function->sample_seconds[i] > function->sample_seconds[heaviest - samples])))
            heaviest = &samples[i];
    }
    return heaviest;
}

static bool is_intrinsic(struct source_place place)
{
    return fnmatch("@(*intrin|arm_neon|arm_sve).h", basename(place.file), FNM_EXTMATCH) == 0;
}

/* A line of the user's counts before any in an installed header, and arithmetic before other instructions. */
static void find_hottest_line(const struct hot_function *function, const struct natural_loop *loop,
                              struct hot_loop *hot)
{
    struct weighed_line {
        struct source_place place;
        double weight;
    };
    enum { MOST_LINES = 256 };
    struct weighed_line lines[MOST_LINES] = {{{"", 0}, 0}};
    size_t count = 0, best = 0;
    for (size_t i = 0; i < loop->count; i++) {
        FOR_INSTRUCTIONS(index, &function->flow.blocks.items[loop->blocks[i]]) {
            struct source_place place = function->places[index];
            const struct mix *mix = &function->mixes[index];
            size_t line = 0;
            while (line < count && !is_same_place(lines[line].place, place))
                line++;
            if (!place.line || line == MOST_LINES)
                continue;
            hot->has_intrinsics |= line == count && is_intrinsic(place);
            count += line == count;
            double weight = mix->scalar + packed_weight(mix) + mix->maths_calls + mix->all / 100;
            lines[line].place = place;
            lines[line].weight += is_system_header(place.file) || is_intrinsic(place) ? weight / 1e6 : weight;
            best = lines[line].weight > lines[best].weight ? line : best;
        }
    }
    hot->hottest = lines[best].place;
}

/* The branch that ends the loop has the line of its statement. */
static struct source_place head_of(const struct hot_function *function, const struct natural_loop *loop,
                                   struct source_place hottest)
{
    struct source_place head = hottest;
    const struct block *blocks = function->flow.blocks.items;
    for (size_t i = 0; i < loop->count; i++) {
        const struct block *block = &blocks[loop->blocks[i]];
        struct source_place place = function->places[block->end - 1];
        bool may_leave = false;
        for (int k = 0; k < 2; k++)
            may_leave |= block->successors[k] != NO_BLOCK && blocks[block->successors[k]].loop != block->loop &&
                         !failure_at(&function->flow, block->successors[k]);
        if (may_leave && place.line && !is_system_header(place.file) &&
            (place.file != hottest.file || place.line < head.line || head.line == hottest.line))
            head = place;
    }
    return head;
}

/* Whether a loop does all the arithmetic of a line with packed instructions, and has some. */
static bool packs_line(const struct hot_function *function, const struct natural_loop *loop, struct source_place place)
{
    bool has_packed = false;
    for (size_t i = 0; i < loop->count; i++) {
        FOR_INSTRUCTIONS(index, &function->flow.blocks.items[loop->blocks[i]]) {
            const struct instruction *instruction = &function->flow.instructions.items[index];
            if (!is_arithmetic(instruction) || !is_same_place(function->places[index], place))
                continue;
            if (!instruction->vector_bits)
                return false;
            has_packed = true;
        }
    }
    return has_packed;
}

static bool has_samples(const struct control_flow *flow, const struct natural_loop *loop,
                        const struct sampled_instruction *sampled)
{
    for (size_t i = 0; i < loop->count; i++)
        FOR_INSTRUCTIONS(index, &flow->blocks.items[loop->blocks[i]])
            if (sampled[index].own + sampled[index].in_callee > 0)
                return true;
    return false;
}

static void complete_loop(struct hot_function *function, uint32_t number)
{
    const struct control_flow *flow = &function->flow;
    const struct natural_loop *loop = &flow->loops.items[number];
    struct hot_loop *hot = &function->loops.items[number];
    for (size_t i = 0; i < loop->count; i++)
        FOR_INSTRUCTIONS(index, &flow->blocks.items[loop->blocks[i]])
            mix_add(&hot->mix, &function->mixes[index], 1);
    if (!(hot->mix.all > 0))
        return;
    hot->sample = heaviest_sample(function, number + 1);
    find_hottest_line(function, loop, hot);
    hot->head = head_of(function, loop, hot->hottest);
    for (size_t i = 0; i < flow->loops.count && hot->hottest.line && hot->mix.scalar > 0; i++)
        hot->has_packed_twin |= i != number && packs_line(function, &flow->loops.items[i], hot->hottest);
}

/* The weights need the loops' obstacles, and the rest of a loop needs the weights. */
static void weigh(struct hot_function *function)
{
    const struct control_flow *flow = &function->flow;
    SCOPED struct sampled_instruction *sampled = new_sampled_instructions(function);
    for (size_t i = 0; i < flow->loops.count; i++) {
        struct hot_loop loop = {.function = function};
        if (!function->build.is_unoptimised && has_samples(flow, &flow->loops.items[i], sampled))
            loop.obstacles = find_obstacles(flow, &flow->loops.items[i]);
        PUSH(&function->loops, loop);
    }
    function->mixes = NEW(struct mix, flow->instructions.count);
    for (size_t i = 0; i < flow->blocks.count; i++)
        weigh_block(function, sampled, &flow->blocks.items[i]);
    weigh_checks(function, sampled);
    function->loops.count = 0;
    for (uint32_t i = 0; i < flow->loops.count; i++) {
        complete_loop(function, i);
        if (function->loops.items[i].sample)
            function->loops.items[function->loops.count++] = function->loops.items[i];
    }
}

struct hot_function hot_function_of(const struct machine_code *all, const struct function_code *code,
                                    const double *sample_seconds)
{
    struct hot_function function = {code, &all->texts, string_at(&all->texts, code->name),
                                    string_at(&all->texts, code->module), .sample_seconds = sample_seconds};
    for (size_t i = 0; i < code->samples.count; i++)
        *(code->samples.items[i].is_in_callee ? &function.callee_seconds : &function.seconds) += sample_seconds[i];
    function.sample = heaviest_sample(&function, 0);
    return function;
}

bool analyse_function(struct hot_function *function)
{
    const struct function_code *code = function->code;
    struct control_flow *flow = &function->flow;
    if (function->is_analysed)
        return flow->instructions.count;
    function->is_analysed = true;
    function->decoding = decode(code->machine, (const unsigned char *)string_at(function->texts, code->bytes),
                                string_size(function->texts, code->bytes), &flow->instructions);
    if (flow->instructions.count) {
        attach_tables(function);
        find_control_flow(flow);
    }
    function->build = build_of(string_at(function->texts, code->producer), flow->instructions.count ? flow : NULL);
    if (flow->instructions.count)
        weigh(function);
    return flow->instructions.count;
}

void hot_function_free(struct hot_function *function)
{
    control_flow_free(&function->flow);
    FREE_ALL(function->places, function->mixes, function->loops.items);
}
