#include "sampled_code.h"

#include "collectives.h"

#include <stdlib.h>
#include <string.h>

/* A process offers the functions that have one part in so many of its CPU time. */
enum { LEAST_PART = 500 };

struct copying {
    struct machine_code *code;
    struct function_code *function;
};

static void add_line(void *data, uint64_t address, const char *file, unsigned number)
{
    struct copying *state = data;
    struct function_code *function = state->function;
    struct code_line line = {(uint32_t)(address - function->address), number, code_text(state->code, file)};
    size_t count = function->lines.count;
    struct code_line last = count ? function->lines.items[count - 1] : (struct code_line){.file = NO_ID};
    if (count && last.offset == line.offset)
        function->lines.items[count - 1] = line;
    else if (last.line != line.line || last.file != line.file)
        state->code->texts.failed |= !ARRAY_PUSH(&function->lines, line);
}

static void add_call(void *data, uint64_t end, const char *callee)
{
    struct copying *state = data;
    struct code_call call = {(uint32_t)(end - state->function->address), code_text(state->code, callee)};
    state->code->texts.failed |= !ARRAY_PUSH(&state->function->calls, call);
}

struct function_code *copy_function(struct machine_code *code, struct symbols *symbols, const char *module,
                                    uint64_t address, bool with_source)
{
    struct function_bytes found = symbols_code(symbols, address);
    if (!found.bytes || found.size > LARGEST_CODE_FUNCTION)
        return NULL;
    struct function_code like = {.module = code_text(code, module), .machine = found.machine, .address = found.start};
    like.bytes = define_bytes(&code->texts, found.bytes, found.size);
    bool is_new;
    struct copying state = {code, code_function(code, &like, &is_new)};
    if (!is_new)
        return state.function;
    struct place place;
    symbols_function(symbols, found.start, false, &place);
    state.function->name = code_text(code, place.name);
    state.function->producer = code_text(code, with_source ? symbols_producer(symbols, found.start) : "");
    if (with_source)
        symbols_lines(symbols, found.start, found.size, add_line, &state);
    symbols_calls(symbols, found.start, found.size, add_call, &state);
    return state.function;
}

struct located_sample {
    uint32_t module;
    uint64_t start, address; /* of the function, and of the instruction */
    struct code_sample sample;
};

struct locating {
    const struct module_info *modules;
    ARRAY(struct located_sample) samples;
    uint64_t nanoseconds;
};

static bool locate(struct locating *state, const struct snapshot_frame *frame, struct code_sample sample)
{
    struct symbols *symbols = state->modules[(uint32_t)(frame->module + 1)].symbols;
    if (!symbols || frame->region != NO_ID)
        return true;
    uint64_t start = symbols_function_start(symbols, frame->address);
    return ARRAY_PUSH(&state->samples, (struct located_sample){frame->module, start, frame->address, sample});
}

/* A sample in a library also counts at the instruction that has called the library. */
static bool locate_frame(struct locating *state, const struct snapshot *snapshot, const struct snapshot_frame *frame,
                         struct code_sample sample)
{
    state->nanoseconds += frame->nanoseconds;
    /* A hidden frame with a caller belongs to instr or to a runtime. */
    if (!sample.nanoseconds || (!frame->is_shown && frame->caller != NO_ID))
        return true;
    const struct snapshot_frame *caller = frame;
    while (caller->module == frame->module && caller->caller != NO_ID)
        caller = &snapshot->frames.items[caller->caller];
    bool located = locate(state, frame, sample);
    sample.is_in_callee = true;
    return located && (caller->module == frame->module || locate(state, caller, sample));
}

static int by_function(const void *left, const void *right)
{
    const struct located_sample *first = left, *second = right;
    return first->module != second->module ? COMPARE(first->module, second->module)
                                           : COMPARE(first->start, second->start);
}

/* Takes the samples from `first` to before `end`, which are of one function. */
static void add_function(struct local_experiment *local, const struct locating *state,
                         const struct located_sample *first, const struct located_sample *end)
{
    uint64_t nanoseconds = 0;
    for (const struct located_sample *each = first; each < end; each++)
        nanoseconds += each->sample.nanoseconds;
    if (nanoseconds < state->nanoseconds / LEAST_PART)
        return;
    const struct module_info *module = &state->modules[first->module + 1];
    struct function_code *function = copy_function(
        &local->code, module->symbols, string_at(&local->definitions, module->name), first->start, module->with_source);
    for (const struct located_sample *each = first; function && each < end; each++) {
        struct code_sample sample = each->sample;
        sample.offset = (uint32_t)(each->address - function->address);
        if (each->address - function->address < string_size(&local->code.texts, function->bytes))
            code_add_sample(&local->code, function, sample);
    }
}

void add_sampled_code(struct local_experiment *local, const struct local_process *process,
                      const struct snapshot *snapshot, const struct module_info *modules)
{
    struct locating state = {.modules = modules};
    for (size_t i = 0; i < snapshot->frames.count; i++) {
        const struct snapshot_frame *frame = &snapshot->frames.items[i];
        /* Time in the kernel is not that of the instruction at which a thread has entered it. */
        uint64_t own = frame->nanoseconds > frame->in_kernel ? frame->nanoseconds - frame->in_kernel : 0;
        struct code_sample sample = {
            .line = process->frames.items[i].line, .place = process->frames.items[i].estimate, .nanoseconds = own};
        local_check(local, sample.line == NO_ID || locate_frame(&state, snapshot, frame, sample));
    }
    const struct located_sample *samples = state.samples.items;
    if (samples)
        qsort(state.samples.items, state.samples.count, sizeof *samples, by_function);
    for (size_t first = 0, end = 0; samples && first < state.samples.count; first = end) {
        while (end < state.samples.count && by_function(&samples[first], &samples[end]) == 0)
            end++;
        add_function(local, &state, samples + first, samples + end);
    }
    local_check(local, !local->code.texts.failed);
    free(state.samples.items);
}

/* Uses `packed` up. */
static bool add_packed(struct machine_code *sum, struct writer *packed, const struct mapping *ids)
{
    struct reader in = reader_of(packed->bytes, packed->size);
    bool added = !packed->failed && code_unpack(sum, &in, NO_ID, ids);
    free(packed->bytes);
    *packed = (struct writer){0};
    return added;
}

bool sampled_code_write(const struct local_experiment *local, const struct unified *unified,
                        const struct transport *transport, FILE *file)
{
    struct machine_code sum = {0};
    struct writer packed = {0};
    code_pack(&local->code, &packed);
    bool is_whole = add_packed(&sum, &packed, &unified->ids);
    for (int index = 0; index < child_count(transport); index++) {
        receive_written(transport, child_rank(transport, index), &packed);
        is_whole &= add_packed(&sum, &packed, NULL);
    }
    packed.failed = !is_whole;
    code_pack(&sum, &packed);
    if (transport->rank)
        send_written(transport, parent_rank(transport), &packed);
    else if (file && sum.functions.count && !packed.failed)
        fwrite(packed.bytes, 1, packed.size, file);
    free(packed.bytes);
    code_free(&sum);
    return !packed.failed;
}
