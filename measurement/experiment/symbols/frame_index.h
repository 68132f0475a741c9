/* The index of a file's unwinding tables, .eh_frame_hdr. It lists where functions start, also in a stripped file. */
#pragma once

#include <gelf.h>

/* The last start that is not above `address`, else `address`. */
uint64_t frame_index_start(Elf *elf, uint64_t address);
