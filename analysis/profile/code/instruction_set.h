/* What instructions.c needs of each CPU. */
#pragma once

#include "instructions.h"

/* The first row whose pattern matches a mnemonic says what it does. The last matches all. */
struct mnemonic {
    const char *pattern; /* for fnmatch, with FNM_EXTMATCH */
    enum operation operation;
    unsigned traits; /* each CPU's own */
};

enum { MOST_OPERANDS = 6 };

/* An instruction's text. The destination is the first operand. */
struct statement {
    const char *mnemonic, *operands[MOST_OPERANDS];
    size_t count;
    unsigned traits;
    const unsigned char *bytes;
};

struct instruction_set {
    uint32_t machine;
    const char *target, *triple, *features; /* LLVM's */
    const char *const *prefixes;            /* words before a mnemonic, up to a NULL */
    const struct mnemonic *mnemonics;
    int stack_pointer, frame_pointer;
    bool keeps_frame_pointer;
    /* Completes an instruction that has its offset, size and operation. */
    void (*describe)(const struct statement *statement, struct instruction *instruction);
};

extern const struct instruction_set x86_64_instructions, aarch64_instructions;
