/* The instructions of aarch64, with NEON and SVE. */
#include "instruction_set.h"

#include <ctype.h>
#include <elf.h>
#include <string.h>

enum { FRAME_POINTER = 29, STACK_POINTER = 31 };

enum trait {
    MERGES = 1, /* reads its first operand as well */
    READS = 2,  /* only */
    LOADS = 4,
    STORES = 8,
    ADDEND_FIRST = 16, /* else it is the last operand */
    IN_ORDER = 32,     /* takes a vector's elements one after the other */
};

static const struct mnemonic mnemonics[] = {
    {"fadda", OP_ADD, IN_ORDER},
    {"f@(add?(p|v)|sub?(r)|abd|cadd)", OP_ADD, 0},
    {"f?(n)mul?(x)", OP_MULTIPLY, 0},
    {"f?(n|c)ml[as]*", OP_MULTIPLY_ADD, MERGES | ADDEND_FIRST},
    {"f?(n)m@(ad|sb)", OP_MULTIPLY_ADD, MERGES},
    {"f?(n)m@(add|sub)", OP_MULTIPLY_ADD, 0},
    {"f@(min|max)*", OP_EXTREMUM, 0},
    {"fdiv?(r)", OP_DIVIDE, 0},
    {"fsqrt", OP_ROOT, 0},
    {"f?(c)cmp?(e)", OP_COMPARE, READS},
    {"f@(cm|ac)[egnlu]*", OP_COMPARE, 0},
    {"@(fcvt*|[su]cvtf|frint*|frecp*|frsqrt*|fscale|fexpa)", OP_CONVERT, 0},
    {"@(nop|bti|hint|prf*|pac*|aut*)", OP_PADDING, READS},
    {"ld*", OP_MOVE, LOADS},
    {"st*", OP_MOVE, STORES | READS},
    {"@(?(f|u|s)mov|mov[inz]|movprfx|dup|ins|ext|zip?|uzp?|trn?|tbl|rev64|[su]xtw)", OP_MOVE, 0},
    {"@(add|sub)?(s)", OP_INTEGER_ADD, 0},
    {"@(inc|dec)[bhwdp]", OP_INTEGER_ADD, MERGES},
    {"@(?(c)cm[pn]|tst|ptest)", OP_INTEGER_COMPARE, READS},
    {"@(movk|ml[as]|bi[tf]|bsl|bf[ix]*)", OP_OTHER, MERGES},
    {"@(bl|blr*)", OP_CALL, READS},
    {"b", OP_JUMP, READS},
    {"@(b.*|[ct]b?(n)z)", OP_BRANCH, READS},
    {"@(ret*|br|bra*|brk|udf)", OP_STOP, READS},
    {"*", OP_OTHER, 0},
};

struct operand {
    register_set registers;
    int number;    /* of the first of them */
    int bytes;     /* of them all; 0 for SVE's */
    unsigned bits; /* of a whole vector; 0 for a scalar or an element */
    bool is_element, is_constant;
    int64_t constant;
};

/* "2d" has 16 bytes, and "d" alone 8. */
static int bytes_named(const char *text)
{
    static const char sizes[] = "bhsdq";
    char *letter;
    long count = strtol(text, &letter, 10) & 31;
    const char *size = *letter ? strchr(sizes, *letter) : NULL;
    return size ? (int)(count ? count : 1) << (size - sizes) : 0;
}

/* "x1", "d0", "v2.2d", "v2.d[1]", "z3.d", "{ v0.2d, v1.2d }" or "#16" */
static struct operand operand_of(const char *text)
{
    struct operand operand = {.number = NO_REGISTER, .is_constant = *text == '#'};
    operand.constant = operand.is_constant ? (int32_t)strtoll(text + 1, NULL, 0) : 0;
    operand.is_element = strchr(text, '[');
    for (const char *name = text; name; name = *text == '{' ? strchr(name, ',') : NULL) {
        name += strspn(name, "{, ");
        char *end;
        int number = starts_with(name, "sp") ? STACK_POINTER : NO_REGISTER;
        if (*name && strchr("xwbhsdqvz", *name) && isdigit((unsigned char)name[1])) {
            number = (int)(strtol(name + 1, &end, 10) & 31) + (strchr("xw", *name) ? 0 : FIRST_VECTOR);
            int bytes = *name == 'x' ? 8 : *name == 'w' ? 4 : bytes_named(*end == '.' ? end + 1 : name);
            operand.bytes += *name == 'z' ? 0 : bytes;
            if (!operand.is_element && strchr("vz", *name))
                operand.bits = *name == 'z' ? SCALABLE_BITS : 8 * (unsigned)bytes;
        }
        operand.registers |= register_bit(number);
        operand.number = operand.number == NO_REGISTER ? number : operand.number;
    }
    return operand;
}

/* "[x0, x1, lsl #3]" or "[x0, #16]!"; an operand after it is added to the base afterwards. */
static void read_address(const char *text, const char *after, struct instruction *instruction)
{
    struct access *access = &instruction->access;
    access->base = operand_of(text + 1).number;
    const char *second = strchr(text, ',');
    struct operand offset = operand_of(second ? second + 2 : "");
    const char *shift = second && !offset.is_constant ? strchr(second, '#') : NULL;
    access->index = offset.number;
    access->scale = shift ? 1 << (operand_of(shift).constant & 7) : 1;
    access->displacement = offset.constant;
    if (strchr(text, '!'))
        instruction->step = (struct step){access->base, access->base, offset.constant};
    else if (after && *after == '#')
        instruction->step = (struct step){access->base, access->base, operand_of(after).constant};
}

static void note_target(const struct statement *statement, struct instruction *instruction)
{
    const char *distance = statement->count ? statement->operands[statement->count - 1] : "";
    instruction->target = instruction->offset + operand_of(distance).constant;
}

static void note_step(const struct statement *statement, const struct operand *operands,
                      struct instruction *instruction)
{
    for (int i = 0; i < 2; i++)
        if (operands[i].number == NO_REGISTER || operands[i].number >= FIRST_VECTOR)
            return;
    if (instruction->operation == OP_MOVE)
        instruction->step = (struct step){operands[0].number, operands[1].number, 0};
    if (instruction->operation != OP_INTEGER_ADD || !operands[2].is_constant)
        return;
    int64_t amount = operands[2].constant * (statement->count > 3 ? 4096 : 1); /* lsl #12 */
    instruction->step =
        (struct step){operands[0].number, operands[1].number, *statement->mnemonic == 's' ? -amount : amount};
}

static void describe(const struct statement *statement, struct instruction *instruction)
{
    unsigned traits = statement->traits, bits = 0;
    struct operand operands[MOST_OPERANDS];
    size_t count = 0; /* of those before an address */
    while (count < statement->count && *statement->operands[count] != '[')
        count++;
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        struct operand *operand = &operands[i];
        *operand = operand_of(i < count ? statement->operands[i] : "");
        bool is_written = !(traits & READS) && (!i || traits & LOADS);
        bool is_read = !is_written || traits & MERGES || operand->is_element;
        instruction->writes |= is_written ? operand->registers : 0;
        instruction->reads |= is_read ? operand->registers : 0;
        instruction->access.bytes += operand->bytes;
        if (instruction->operation == OP_MULTIPLY_ADD && is_read && i != (traits & ADDEND_FIRST ? 0 : count - 1))
            instruction->factors |= operand->registers;
        bits = operand->bits > bits ? operand->bits : bits;
    }
    instruction->access.loads = traits & LOADS;
    instruction->access.stores = traits & STORES;
    if (has_access(instruction) && count < statement->count)
        read_address(statement->operands[count], count + 1 < statement->count ? statement->operands[count + 1] : NULL,
                     instruction);
    if (!has_access(instruction))
        note_step(statement, operands, instruction);
    instruction->vector_bits = is_arithmetic(instruction) && !(traits & IN_ORDER) ? bits : 0;
    instruction->is_baseline = bits != SCALABLE_BITS;
    if (instruction->operation == OP_CALL) {
        instruction->reads = register_bit(FIRST_VECTOR);
        instruction->writes = register_bit(FIRST_VECTOR) | register_bit(0);
    }
    if (instruction->operation == OP_JUMP || instruction->operation == OP_BRANCH)
        note_target(statement, instruction);
}

const struct instruction_set aarch64_instructions = {
    .machine = EM_AARCH64,
    .target = "AArch64",
    .triple = "aarch64-unknown-linux-gnu",
    .features = "+v8.6a,+sve2,+fullfp16,+fp16fml,+crypto,+mte",
    .prefixes = (const char *const[]){NULL},
    .mnemonics = mnemonics,
    .stack_pointer = STACK_POINTER,
    .frame_pointer = FRAME_POINTER,
    .describe = describe,
};
