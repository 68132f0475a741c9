#include "machine_code.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

void code_free(struct machine_code *code)
{
    for (size_t i = 0; i < code->functions.count; i++) {
        free(code->functions.items[i].lines.items);
        free(code->functions.items[i].calls.items);
        free(code->functions.items[i].samples.items);
    }
    free(code->functions.items);
    definitions_free(&code->texts);
    *code = (struct machine_code){0};
}

def_id code_text(struct machine_code *code, const char *text)
{
    char *cleaned = text_cleaned(text);
    code->texts.failed |= !cleaned;
    def_id id = cleaned ? define_string(&code->texts, cleaned) : NO_ID;
    free(cleaned);
    return id;
}

struct function_code *code_function(struct machine_code *code, const struct function_code *like, bool *is_new)
{
    *is_new = false;
    for (size_t i = 0; i < code->functions.count; i++) {
        struct function_code *known = &code->functions.items[i];
        if (known->address == like->address && known->module == like->module && known->bytes == like->bytes)
            return known;
    }
    *is_new = !code->texts.failed && ARRAY_PUSH(&code->functions, *like);
    code->texts.failed |= !*is_new;
    return *is_new ? &code->functions.items[code->functions.count - 1] : NULL;
}

static int by_place(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct code_sample, place));
}

static void sum_equal_samples(struct function_code *function)
{
    struct code_sample *samples = function->samples.items;
    size_t kept = 0;
    if (samples)
        qsort(samples, function->samples.count, sizeof *samples, by_place);
    for (size_t i = 0; samples && i < function->samples.count; i++) {
        if (!kept || by_place(&samples[kept - 1], &samples[i]) != 0) {
            samples[kept++] = samples[i];
            continue;
        }
        if (samples[i].nanoseconds > samples[kept - 1].nanoseconds)
            samples[kept - 1].place = samples[i].place;
        samples[kept - 1].nanoseconds += samples[i].nanoseconds;
    }
    function->samples.count = kept;
}

void code_add_sample(struct machine_code *code, struct function_code *function, struct code_sample sample)
{
    /* So the list grows with the function's size, and not with the ranks that are added. */
    if (function->samples.count == function->samples.capacity) {
        sum_equal_samples(function);
        code->texts.failed |= !ARRAY_RESERVE(&function->samples, 2 * function->samples.count + 1);
    }
    code->texts.failed |= !ARRAY_PUSH(&function->samples, sample);
    function->nanoseconds += sample.nanoseconds;
}

static int by_falling_time(const void *left, const void *right)
{
    const struct function_code *first = left, *second = right;
    return first->nanoseconds != second->nanoseconds ? COMPARE(second->nanoseconds, first->nanoseconds)
                                                     : COMPARE(first->address, second->address);
}

struct packing {
    const struct definitions *texts;
    struct definitions used;
    struct writer functions;
};

static def_id used_string(struct packing *packing, def_id id)
{
    return define_bytes(&packing->used, string_at(packing->texts, id), string_size(packing->texts, id));
}

static void pack_function(struct packing *packing, struct function_code *function)
{
    struct writer *out = &packing->functions;
    const def_id strings[] = {function->module, function->name, function->producer, function->bytes};
    for (size_t i = 0; i < LENGTH(strings); i++)
        put_number(out, used_string(packing, strings[i]));
    PUT_NUMBERS(out, function->machine, function->address, function->lines.count);
    const struct code_line *lines = function->lines.items;
    for (size_t i = 0; i < function->lines.count; i++)
        PUT_NUMBERS(out, lines[i].offset - (i ? lines[i - 1].offset : 0), lines[i].line,
                    used_string(packing, lines[i].file));
    put_number(out, function->calls.count);
    const struct code_call *calls = function->calls.items;
    for (size_t i = 0; i < function->calls.count; i++)
        PUT_NUMBERS(out, calls[i].end - (i ? calls[i - 1].end : 0), used_string(packing, calls[i].callee));
    sum_equal_samples(function);
    put_number(out, function->samples.count);
    const struct code_sample *samples = function->samples.items;
    for (size_t i = 0; i < function->samples.count; i++)
        PUT_NUMBERS(out, samples[i].offset, samples[i].is_in_callee, samples[i].line, (def_id)(samples[i].place + 1),
                    samples[i].nanoseconds);
}

void code_pack(const struct machine_code *code, struct writer *out)
{
    struct packing packing = {.texts = &code->texts};
    if (code->functions.items)
        qsort(code->functions.items, code->functions.count, sizeof *code->functions.items, by_falling_time);
    size_t count = 0, room = MOST_CODE_BYTES;
    for (size_t i = 0; code->functions.items && i < code->functions.count && count < MOST_CODE_FUNCTIONS; i++) {
        size_t size = string_size(&code->texts, code->functions.items[i].bytes);
        if (size > room)
            continue;
        pack_function(&packing, &code->functions.items[i]);
        room -= size;
        count++;
    }
    PUT_NUMBERS(out, CODE_FORMAT_VERSION, count_of(&packing.used, KIND_STRING));
    for (def_id id = 0; id < count_of(&packing.used, KIND_STRING); id++)
        put_bytes(out, string_at(&packing.used, id), string_size(&packing.used, id));
    put_number(out, count);
    put_raw(out, packing.functions.bytes, packing.functions.size);
    out->failed |= packing.functions.failed || packing.used.failed || code->texts.failed;
    definitions_free(&packing.used);
    free(packing.functions.bytes);
}

struct packed_string {
    const char *bytes;
    size_t size;
    def_id text; /* once it has been used as one */
};

struct unpacking {
    struct machine_code *code;
    struct reader *in;
    ARRAY(struct packed_string) strings;
    uint32_t estimates;
    const struct mapping *ids;
};

static def_id unpack_string(struct unpacking *state, bool is_text)
{
    uint64_t number = get_below(state->in, state->strings.count);
    if (state->in->failed || !state->strings.items)
        return NO_ID;
    struct packed_string *string = &state->strings.items[number];
    if (!is_text)
        return define_bytes(&state->code->texts, string->bytes, string->size);
    if (string->text == NO_ID)
        string->text = code_text(state->code, string->bytes);
    return string->text;
}

static void unpack_samples(struct unpacking *state, struct function_code *function, size_t size)
{
    struct reader *in = state->in;
    for (uint64_t left = get_number(in); left && !in->failed; left--) {
        struct code_sample sample;
        sample.offset = (uint32_t)get_below(in, size);
        sample.is_in_callee = (uint32_t)get_below(in, 2);
        sample.line = (def_id)get_below(in, state->estimates);
        sample.place = (def_id)get_below(in, (uint64_t)state->estimates + 1) - 1;
        sample.nanoseconds = get_number(in);
        if (state->ids) {
            sample.line = mapped(state->ids, KIND_ESTIMATE, sample.line);
            sample.place = mapped(state->ids, KIND_ESTIMATE, sample.place);
        }
        if (!in->failed && sample.line != NO_ID)
            code_add_sample(state->code, function, sample);
    }
}

/* `room` is what the functions so far have left of MOST_CODE_BYTES. */
static void unpack_function(struct unpacking *state, size_t *room)
{
    struct reader *in = state->in;
    struct function_code like = {0};
    like.module = unpack_string(state, true);
    like.name = unpack_string(state, true);
    like.producer = unpack_string(state, true);
    like.bytes = unpack_string(state, false);
    like.machine = (uint32_t)get_below(in, UINT16_MAX);
    like.address = get_number(in);
    size_t size = string_size(&state->code->texts, like.bytes);
    bool is_new, *failed = &state->code->texts.failed;
    struct function_code *function = in->failed || size > *room ? NULL : code_function(state->code, &like, &is_new);
    if (!function) {
        in->failed = true;
        return;
    }
    *room -= size;
    struct code_line line = {0};
    for (uint64_t left = get_below(in, size + 1); left && !in->failed; left--) {
        line.offset += (uint32_t)get_below(in, size - line.offset);
        line.line = (uint32_t)get_number(in);
        line.file = unpack_string(state, true);
        *failed |= is_new && !ARRAY_PUSH(&function->lines, line);
    }
    struct code_call call = {0};
    for (uint64_t left = get_below(in, size + 1); left && !in->failed; left--) {
        call.end += (uint32_t)get_below(in, size + 1 - call.end);
        call.callee = unpack_string(state, true);
        *failed |= is_new && !ARRAY_PUSH(&function->calls, call);
    }
    unpack_samples(state, function, size);
}

bool code_unpack(struct machine_code *code, struct reader *in, uint32_t estimates, const struct mapping *ids)
{
    struct unpacking state = {.code = code, .in = in, .estimates = estimates, .ids = ids};
    get_below(in, CODE_FORMAT_VERSION + 1);
    for (uint64_t left = get_number(in); left && !in->failed; left--) {
        struct packed_string string = {.text = NO_ID};
        string.bytes = get_bytes(in, &string.size);
        in->failed |= !ARRAY_PUSH(&state.strings, string);
    }
    size_t room = MOST_CODE_BYTES;
    for (uint64_t left = get_below(in, MOST_CODE_FUNCTIONS + 1); left && !in->failed; left--)
        unpack_function(&state, &room);
    free(state.strings.items);
    return !in->failed && !code->texts.failed;
}
