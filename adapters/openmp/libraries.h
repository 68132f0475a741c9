/* The runtime's libraries in memory. */
#pragma once

#include <stdbool.h>

/* Notes where the runtime lies in memory, from the address of one of its functions. */
void runtime_locate(const void *function);

/* False for NULL and for addresses in the runtime or in this adapter, which tail calls and inner calls give. */
bool is_program_code(const void *code);
