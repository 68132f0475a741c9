#include "instructions.h"

#include "disassembler.h"
#include "hash_table.h"
#include "instruction_set.h"

#include <fnmatch.h>
#include <string.h>

static struct decoder {
    const struct instruction_set *set;
    struct disassembler *disassembler;
    bool was_opened;
    struct hash_table rows; /* one more than the number of each mnemonic's row */
} decoders[] = {{.set = &x86_64_instructions}, {.set = &aarch64_instructions}};

static const struct mnemonic *row_of(struct decoder *decoder, const char *mnemonic)
{
    struct key key = {0};
    memcpy(&key, mnemonic, strnlen(mnemonic, sizeof key));
    struct slot *slot = table_find(&decoder->rows, key);
    if (!slot->number) {
        size_t row = 0;
        while (fnmatch(decoder->set->mnemonics[row].pattern, mnemonic, FNM_EXTMATCH) != 0)
            row++;
        table_fill(&decoder->rows, slot, key, row + 1);
    }
    return &decoder->set->mnemonics[slot->number - 1];
}

static bool is_prefix(const struct instruction_set *set, const char *word)
{
    const char *const *prefix = set->prefixes;
    while (*prefix && strcmp(*prefix, word) != 0)
        prefix++;
    return *prefix;
}

/* Cuts `text` into its parts. */
static struct statement statement_of(const struct instruction_set *set, char *text)
{
    static const char spaces[] = " \t\n";
    struct statement statement = {.mnemonic = ""};
    char *rest = NULL;
    for (char *word = strtok_r(text, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest)) {
        statement.mnemonic = word;
        if (!is_prefix(set, word))
            break;
    }
    while (rest && *(rest += strspn(rest, spaces)) && statement.count < MOST_OPERANDS) {
        statement.operands[statement.count++] = rest;
        for (int depth = 0; *rest && (depth || *rest != ','); rest++)
            depth += (*rest == '[' || *rest == '{') - (*rest == ']' || *rest == '}');
        if (*rest)
            *rest++ = '\0';
    }
    return statement;
}

static bool decode_next(struct decoder *decoder, const unsigned char *bytes, size_t size, struct instruction *next)
{
    char text[INSTRUCTION_TEXT];
    next->size = (uint32_t)disassemble(decoder->disassembler, bytes + next->offset, size - next->offset, text);
    if (!next->size)
        return false;
    struct statement statement = statement_of(decoder->set, text);
    const struct mnemonic *row = row_of(decoder, statement.mnemonic);
    statement.traits = row->traits;
    statement.bytes = bytes + next->offset;
    next->operation = row->operation;
    decoder->set->describe(&statement, next);
    return true;
}

enum decoding decode(uint32_t machine, const unsigned char *bytes, size_t size, struct instructions *out)
{
    *out = (struct instructions){0};
    struct decoder *decoder = decoders;
    while (decoder->set->machine != machine)
        if (++decoder == decoders + LENGTH(decoders))
            return UNKNOWN_CPU;
    const struct instruction_set *set = decoder->set;
    if (!decoder->was_opened)
        decoder->disassembler = disassembler_open(set->target, set->triple, set->features);
    decoder->was_opened = true;
    if (!decoder->disassembler)
        return NO_DISASSEMBLER;
    *out = (struct instructions){.stack_pointer = set->stack_pointer,
                                 .frame_pointer = set->frame_pointer,
                                 .keeps_frame_pointer = set->keeps_frame_pointer};
    for (uint32_t offset = 0; offset < size;) {
        struct instruction next = {.offset = offset,
                                   .access = {.base = NO_REGISTER, .index = NO_REGISTER, .scale = 1},
                                   .step = {.to = NO_REGISTER}};
        if (!decode_next(decoder, bytes, size, &next)) {
            out->count = 0;
            return UNKNOWN_INSTRUCTION;
        }
        PUSH(out, next);
        offset += next.size;
    }
    return DECODED;
}

size_t instruction_at(const struct instructions *instructions, uint32_t offset)
{
    size_t low = 0;
    for (size_t high = instructions->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (instructions->items[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}
