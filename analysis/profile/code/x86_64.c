/* The instructions of x86-64, from Intel's syntax. */
#include "instruction_set.h"

#include <ctype.h>
#include <elf.h>
#include <string.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP };

enum trait {
    SETS = 1,    /* its first operand, without reading it. So does any instruction of AVX that does not say MERGES */
    MERGES = 2,  /* reads its first operand as well */
    READS = 4,   /* only */
    UNARY = 8,   /* of three operands, the second only fills the upper elements */
    CLEARS = 16, /* if its operands are the same */
    WIDE = 32,   /* works on rdx:rax, if it has one operand or none */
    NO_ACCESS = 64,
    X87 = 128,
};

static const struct mnemonic mnemonics[] = {
    {"?(v)@(add|sub|hadd|hsub|addsub)[ps][sdh]", OP_ADD, 0},
    {"?(v)mul[ps][sdh]", OP_MULTIPLY, 0},
    {"vf?(n)m@(add|sub)*[123][ps][sdh]", OP_MULTIPLY_ADD, MERGES},
    {"vf?(n)m@(add|sub)*[ps][sd]", OP_MULTIPLY_ADD, 0},
    {"?(v)@(min|max)[ps][sdh]", OP_EXTREMUM, 0},
    {"?(v)div[ps][sdh]", OP_DIVIDE, 0},
    {"?(v)sqrt[ps][sdh]", OP_ROOT, SETS | UNARY},
    {"?(v)?(u)comis[sdh]", OP_COMPARE, READS},
    {"?(v)cmp*[ps][sdh]", OP_COMPARE, 0},
    {"?(v)@(cvt*|@(round|rndscale|rcp*|rsqrt*|getexp|getmant|reduce)[ps][sdh])", OP_CONVERT, SETS | UNARY},
    {"?(v)@(dp|scalef|range)[ps][sdh]", OP_CONVERT, 0},
    {"f?(i)@(add|sub?(r)|mul)?(p)", OP_ADD, X87 | READS},
    {"f@(?(i)div?(r)?(p)|sqrt)", OP_DIVIDE, X87 | READS},
    {"f?(i)st*", OP_MOVE, SETS},
    {"f*", OP_OTHER, READS},
    {"@(nop|endbr64|int3|prefetch*|vzeroupper)", OP_PADDING, READS | NO_ACCESS},
    {"lea", OP_INTEGER_ADD, SETS | NO_ACCESS},
    {"mov[hl]p[sd]", OP_MOVE, 0},
    {"?(v)@(mov*|?(p)broadcast*|pshuf[dlh]*|?(p)extr*|pmov[sz]x*)", OP_MOVE, SETS},
    {"?(v)@(?(p)unpck*|?(p)shuf*|?(p)ins[er]*|perm*|?(p)align*|ps[lr]ldq|maskmov*|?(p)gather*|?(p)scatter*)", OP_MOVE,
     0},
    {"@(sub|?(v)psub[bwdq])", OP_INTEGER_ADD, CLEARS},
    {"@(add|adc|inc|dec|?(v)padd[bwdq])", OP_INTEGER_ADD, 0},
    {"@(sbb|?(v)?(p)xor*|?(v)pcmpeq?)", OP_OTHER, CLEARS},
    {"@(cmp|test|bt|?(v)ptest|vtestp?|k?(or)test?)", OP_INTEGER_COMPARE, READS},
    {"@(?(i)mul|?(i)div|cdq|cqo)", OP_OTHER, WIDE},
    {"@(pop|set*|popcnt|[lt]zcnt|bs[fr]|s[ah][lr]x|rorx|andn)", OP_OTHER, SETS},
    {"push", OP_OTHER, READS},
    {"call", OP_CALL, READS | NO_ACCESS},
    {"jmp", OP_JUMP, READS | NO_ACCESS},
    {"@(j*|loop*)", OP_BRANCH, READS},
    {"@(ret*|ud2|hlt)", OP_STOP, READS},
    {"*", OP_OTHER, 0},
};

static const char *const prefixes[] = {"lock", "rep", "repne", "notrack", "bnd", "data16", "rex64", "addr32", NULL};

struct operand {
    int number; /* of a register */
    unsigned bits;
    bool is_memory, is_constant;
    int64_t constant;
};

/* Reads the register with which `text` starts, if any. */
static int register_named(const char *text, unsigned *vector_bits)
{
    static const char *const stems[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    size_t length = strspn(text, "abcdehilmprswxyz0123456789");
    if (length >= 4 && *text >= 'x' && *text <= 'z' && starts_with(text + 1, "mm") && isdigit((unsigned char)text[3])) {
        *vector_bits = 128U << (*text - 'x');
        return FIRST_VECTOR + (int)(strtol(text + 3, NULL, 10) & 31);
    }
    if (*text == 'r' && isdigit((unsigned char)text[1]))
        return (int)(strtol(text + 1, NULL, 10) & 31);
    const char *stem = text + (length == 3 && strchr("re", *text));
    for (int i = 0; length >= 2 && length <= 3 && i < (int)LENGTH(stems); i++)
        if (stem[0] == stems[i][0] && (stem[1] == stems[i][1] || (i <= RBX && length == 2 && strchr("lh", stem[1]))))
            return i;
    return NO_REGISTER;
}

static int bytes_named(const char *text)
{
    static const char *const sizes[] = {"byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword"};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        if (starts_with(text, sizes[i]))
            return 1 << i;
    return 0;
}

/* "qword ptr [rax + 8*rcx - 16]" */
static void read_address(const char *text, struct instruction *instruction)
{
    struct access *access = &instruction->access;
    access->bytes = bytes_named(text);
    bool is_negative = false;
    for (const char *term = strchr(text, '[') + 1; *term && *term != ']'; term += strspn(term, " ")) {
        char *end;
        uint64_t number = (uint64_t)strtoll(term, &end, 0);
        unsigned bits;
        if (*end == '*') {
            access->scale = (int)(number & 15);
            access->index = register_named(end + 1, &bits);
        } else if (end != term) {
            access->displacement += (int32_t)(is_negative ? -number : number);
        } else if (starts_with(term, "rip")) {
            access->displacement += instruction->offset + instruction->size;
        } else if (isalpha((unsigned char)*term)) {
            *(access->base == NO_REGISTER ? &access->base : &access->index) = register_named(term, &bits);
        }
        is_negative = *term == '-';
        term += strcspn(term, " ]");
    }
}

static struct operand operand_of(const char *text, struct instruction *instruction)
{
    struct operand operand = {.number = NO_REGISTER, .is_memory = strchr(text, '[')};
    char *end;
    operand.constant = (int32_t)strtoll(text, &end, 0);
    operand.is_constant = end != text;
    if (operand.is_memory) {
        read_address(text, instruction);
        operand.bits = instruction->access.bytes >= 16 ? 8 * (unsigned)instruction->access.bytes : 0;
    } else if (!operand.is_constant) {
        operand.number = register_named(text, &operand.bits);
    }
    return operand;
}

/* A conversion is packed if its source or its result is: cvtdq2pd, but not cvtsi2sd. */
static bool is_packed(const char *mnemonic)
{
    const char *source = strstr(mnemonic, "cvt"), *result = source ? strrchr(source, '2') : NULL;
    if (result)
        return result[1] == 'p' || result[-2] == 'p';
    return mnemonic[strlen(mnemonic) - 2] == 'p';
}

/* The digits of vfmadd231sd number the operands: two factors, then the addend. */
static void note_factors(const struct statement *statement, const struct operand *operands,
                         struct instruction *instruction)
{
    const char *order = strpbrk(statement->mnemonic, "123");
    for (int i = 0; i < 2; i++) {
        const struct operand *factor = &operands[order ? order[i] - '1' : i + 1];
        instruction->factors |= register_bit(factor->number);
        instruction->access.is_factor |= factor->is_memory;
    }
}

static struct step step_of(const struct statement *statement, const struct operand *operands,
                           const struct instruction *instruction)
{
    const char *mnemonic = statement->mnemonic;
    int target = operands[0].number;
    const struct access *address = &instruction->access;
    if (target == NO_REGISTER || target >= FIRST_VECTOR)
        return instruction->step;
    if (instruction->operation == OP_MOVE && operands[1].number != NO_REGISTER && operands[1].number < FIRST_VECTOR)
        return (struct step){target, operands[1].number, 0};
    if (strcmp(mnemonic, "lea") == 0 && address->base != NO_REGISTER && address->index == NO_REGISTER)
        return (struct step){target, address->base, address->displacement};
    if (strcmp(mnemonic, "inc") == 0 || strcmp(mnemonic, "dec") == 0)
        return (struct step){target, target, *mnemonic == 'i' ? 1 : -1};
    if ((strcmp(mnemonic, "add") == 0 || strcmp(mnemonic, "sub") == 0) && operands[1].is_constant)
        return (struct step){target, target, *mnemonic == 'a' ? operands[1].constant : -operands[1].constant};
    return instruction->step;
}

/* The distance is the last byte of a short jump, and the last four of any other. */
static void note_target(const struct statement *statement, struct instruction *instruction)
{
    const unsigned char *end = statement->bytes + instruction->size;
    int32_t distance = (end[-1] ^ 0x80) - 0x80;
    if (instruction->size >= 5)
        memcpy(&distance, end - 4, sizeof distance);
    instruction->target = (int64_t)instruction->offset + instruction->size + distance;
}

static void note_operands(const struct statement *statement, const struct operand *operands,
                          struct instruction *instruction)
{
    unsigned traits = statement->traits;
    size_t count = statement->count;
    bool is_implicit = traits & WIDE && count <= 1, only_reads = traits & READS || is_implicit;
    bool sets = traits & SETS || (*statement->mnemonic == 'v' && !(traits & MERGES)) || (traits & WIDE && count == 3) ||
                (operands[0].is_memory && instruction->operation == OP_MOVE);
    for (size_t i = 0; i < count; i++) {
        bool is_written = !i && !only_reads;
        bool is_filler = traits & UNARY && i == 1 && count >= 3 && !operands[2].is_constant;
        bool is_read = !(is_written && sets) && !is_filler;
        instruction->reads |= is_read ? register_bit(operands[i].number) : 0;
        instruction->writes |= is_written ? register_bit(operands[i].number) : 0;
        instruction->access.loads |= is_read && operands[i].is_memory && !(traits & NO_ACCESS);
        instruction->access.stores |= is_written && operands[i].is_memory;
    }
    if (traits & CLEARS && count >= 2 && strcmp(statement->operands[count - 1], statement->operands[count - 2]) == 0) {
        instruction->reads = 0;
        instruction->operation = OP_MOVE;
    }
    if (is_implicit) {
        instruction->reads |= register_bit(RAX);
        instruction->writes |= register_bit(RDX) | (count ? register_bit(RAX) : 0);
    }
    if (traits & NO_ACCESS && instruction->writes)
        instruction->reads |= address_registers(instruction);
}

static void describe(const struct statement *statement, struct instruction *instruction)
{
    struct operand operands[MOST_OPERANDS];
    unsigned bits = 0;
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        operands[i] = operand_of(i < statement->count ? statement->operands[i] : "", instruction);
        bits = operands[i].bits > bits ? operands[i].bits : bits;
    }
    /* cmpsd is also a comparison of strings. */
    if (is_arithmetic(instruction) && !bits && !(statement->traits & X87) && instruction->operation == OP_COMPARE)
        instruction->operation = OP_OTHER;
    instruction->step = step_of(statement, operands, instruction);
    note_operands(statement, operands, instruction);
    instruction->is_unvectorisable = statement->traits & X87;
    instruction->is_baseline = *statement->mnemonic != 'v';
    if (is_arithmetic(instruction) && !instruction->is_unvectorisable && is_packed(statement->mnemonic))
        instruction->vector_bits = bits;
    if (instruction->operation == OP_MULTIPLY_ADD)
        note_factors(statement, operands, instruction);
    if (instruction->operation == OP_CALL) {
        instruction->reads = register_bit(FIRST_VECTOR);
        instruction->writes = register_bit(FIRST_VECTOR) | register_bit(RAX);
    }
    if (instruction->operation == OP_JUMP && !operands[0].is_constant)
        instruction->operation = OP_STOP;
    if (instruction->operation == OP_JUMP || instruction->operation == OP_BRANCH)
        note_target(statement, instruction);
}

const struct instruction_set x86_64_instructions = {
    .machine = EM_X86_64,
    .target = "X86",
    .triple = "x86_64-unknown-linux-gnu",
    .features = "",
    .prefixes = prefixes,
    .mnemonics = mnemonics,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .keeps_frame_pointer = true,
    .describe = describe,
};
