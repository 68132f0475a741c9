/* Source places from DWARF. Every function takes NULL for a file without any. */
#pragma once

#include <elfutils/libdw.h>

struct debug_info;

struct source {
    const char *file; /* absolute if the compiler's directory is known, "" if unknown; lasts until the next look-up */
    unsigned line;
    const char *name; /* of a function; may be NULL */
};

struct debug_info *debug_info_open(Dwarf *dwarf);
void debug_info_close(struct debug_info *info);

/* The definition of the function that starts at `address`. */
struct source debug_info_function(struct debug_info *info, uint64_t address);

/* The definition of the next function inwards that was inlined at `address`; its name is the linker's if it has one.
 * `scope` starts zeroed. False after the innermost. */
bool debug_info_inlined(struct debug_info *info, uint64_t address, Dwarf_Die *scope, struct source *source);

/* A function's first address has rows for its opening line and for its first statement: `opening` picks the former. */
struct source debug_info_line(struct debug_info *info, uint64_t address, bool opening);

/* The rows of the line table in `size` bytes from `start`, by rising address. Of those at one address the last holds.
 */
void debug_info_rows(struct debug_info *info, uint64_t start, uint64_t size,
                     void (*visit)(void *data, uint64_t address, const char *file, unsigned line), void *data);

/* Of the unit that holds `address`, or "". */
const char *debug_info_producer(struct debug_info *info, uint64_t address);
