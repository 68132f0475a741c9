/* The code in an ELF file, as far as it can be read without a disassembler. Addresses are those of the file. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

/* NULL unless one executable segment holds all of them. */
const unsigned char *elf_code_at(Elf *elf, uint64_t address, uint64_t size);

/* The end of the section that holds `address`; that itself if there is none. */
uint64_t elf_section_end(Elf *elf, uint64_t address);

/* What may be a call. Where instructions vary in length, its bytes may also be a part of others. */
struct elf_call {
    uint64_t end;    /* the address after it */
    uint64_t target; /* 0 if it reads that from a slot itself */
    uint64_t slot;   /* of the global offset table, if it goes through one; else 0 */
};

/* Finds the first that ends after `call->end`, in `size` bytes from `start`. Knows x86-64 and aarch64. */
bool elf_next_call(Elf *elf, uint64_t start, uint64_t size, struct elf_call *call);

/* The symbol that the loader puts into a slot, or NULL. */
const char *elf_slot_symbol(Elf *elf, uint64_t slot);
