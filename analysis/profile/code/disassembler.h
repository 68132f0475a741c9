/* LLVM's disassembler. It is loaded on first use, as that takes longer than most reports do. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct disassembler;

/* NULL if LLVM is not installed, or lacks the target. It lasts until the command ends. `target` is LLVM's name of it,
 * such as "X86". */
struct disassembler *disassembler_open(const char *target, const char *triple, const char *features);

/* Writes the first instruction's text, for x86 in Intel's syntax. Gives its size, or 0 if it is none that LLVM knows.
 */
enum { INSTRUCTION_TEXT = 160 };
size_t disassemble(struct disassembler *disassembler, const unsigned char *bytes, size_t size,
                   char text[INSTRUCTION_TEXT]);
