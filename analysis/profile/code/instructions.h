/* Machine instructions, in terms that are the same for all CPUs. */
#pragma once

#include "alloc.h"

#include <stdint.h>

enum operation {
    OP_OTHER,
    OP_PADDING,
    OP_MOVE, /* also a load, store, shuffle or broadcast: whatever passes values on as they are */
    OP_INTEGER_ADD,
    OP_INTEGER_COMPARE,
    /* Floating-point arithmetic. Additions include subtractions. */
    OP_ADD,
    OP_MULTIPLY,
    OP_MULTIPLY_ADD,
    OP_EXTREMUM,
    OP_DIVIDE,
    OP_ROOT,
    OP_COMPARE,
    OP_CONVERT, /* and any other */
    /* Control. All but a call end a basic block. */
    OP_CALL,
    OP_BRANCH,
    OP_JUMP,
    OP_STOP, /* a return, a trap, or a jump to an address that is computed */
};

/* The general registers come first, by the CPU's numbers. */
enum { NO_REGISTER = -1, FIRST_VECTOR = 32, REGISTER_COUNT = 64 };
typedef uint64_t register_set;

static inline register_set register_bit(int number)
{
    return number == NO_REGISTER ? 0 : (register_set)1 << number;
}

/* base + scale * index + displacement. Without registers, it is relative to the function. */
struct access {
    bool loads, stores;
    bool is_factor; /* what it loads is multiplied */
    int base, index, scale, bytes;
    int64_t displacement;
};

/* `to` becomes `from` plus a constant. */
struct step {
    int to, from;
    int64_t amount;
};

enum { SCALABLE_BITS = 1 }; /* stands for the width of SVE, which is the CPU's */

struct instruction {
    uint32_t offset, size;
    enum operation operation;
    unsigned vector_bits;       /* of packed arithmetic; 0 for scalar */
    bool is_baseline;           /* its encoding is that of the oldest vector extension: SSE or NEON */
    bool is_unvectorisable;     /* x87 */
    register_set reads, writes; /* as values: those of an address are in `access` */
    register_set factors;       /* those of `reads` that are multiplied */
    struct access access;
    struct step step;
    int64_t target; /* of a branch or jump, as an offset */
};

static inline bool is_arithmetic(const struct instruction *instruction)
{
    return instruction->operation >= OP_ADD && instruction->operation <= OP_CONVERT;
}

static inline register_set address_registers(const struct instruction *instruction)
{
    return register_bit(instruction->access.base) | register_bit(instruction->access.index);
}

static inline bool has_access(const struct instruction *instruction)
{
    return instruction->access.loads || instruction->access.stores;
}

struct instructions {
    struct instruction *items;
    size_t count, capacity;
    int stack_pointer, frame_pointer;
    bool keeps_frame_pointer; /* whether unoptimised code always does */
};

enum decoding { DECODED, UNKNOWN_CPU, NO_DISASSEMBLER, UNKNOWN_INSTRUCTION };

/* All of a function, or nothing. `machine` is ELF's number. The caller frees the items. */
enum decoding decode(uint32_t machine, const unsigned char *bytes, size_t size, struct instructions *out);

/* The one that holds `offset`. */
size_t instruction_at(const struct instructions *instructions, uint32_t offset);
