/* The runtime's memory: mapped from the kernel, zeroed, never freed, and capped by INSTR_TOTAL_MEMORY. malloc may be
 * the program's own, and may be what is being measured. Call inside a guard. NULL means that the cap is reached. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { CACHE_LINE = 64 };

void *arena_allocate(size_t size);
char *arena_copy(const char *text); /* NULL gives "" */

/* Whole cache lines, for what one thread writes often. */
void *arena_allocate_lines(size_t size);

/* Also past the cap, for the little that tells the user what happened. */
void *arena_allocate_anyway(size_t size);

/* Whether anything has been refused. */
bool arena_is_exhausted(void);
