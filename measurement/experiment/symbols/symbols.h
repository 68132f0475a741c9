/* Names and source lines for the addresses in an executable or shared library. Addresses are those of the file.
 * Nothing here asks a server for debug information. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbols;

/* Its strings last until the next look-up. */
struct place {
    const char *name, *mangled; /* as in the source, and as the linker knows it */
    const char *file;           /* "" without debug information */
    unsigned line;
    bool is_generated; /* by the compiler, such as the body of a parallel region: not shown as a function */
};

/* NULL if the file cannot be read or, given a build id, has another. */
struct symbols *symbols_open(const char *path, const void *build_id, size_t build_id_size);
void symbols_close(struct symbols *symbols);

/* The functions, by rising address. */
size_t symbols_count(const struct symbols *symbols);
uint64_t symbols_address(const struct symbols *symbols, size_t index);

/* The function that holds `address`, and with `with_source` where it is defined. False if there is no symbol for it. */
bool symbols_function(struct symbols *symbols, uint64_t address, bool with_source, struct place *place);

/* The same, but with the file and line of the instruction at `address`. */
bool symbols_instruction(struct symbols *symbols, uint64_t address, struct place *place);

/* Calls `visit` with the definition of each function that was inlined at `address`, from the outermost. */
void symbols_inlined(struct symbols *symbols, uint64_t address, void (*visit)(void *data, const struct place *),
                     void *data);

/* The function in whose source `address` lies, also where the compiler has inlined that, or moved a part of it out as
 * the body of a construct. NULL if nothing tells. It lasts until the next look-up. */
const char *symbols_enclosing(struct symbols *symbols, uint64_t address);

/* Where the function that holds `address` starts, also if it has no symbol. `address` itself if nothing tells. */
uint64_t symbols_function_start(struct symbols *symbols, uint64_t address);

/* The code of the function that holds `address`. It lasts as long as `symbols`. */
struct function_bytes {
    const unsigned char *bytes; /* NULL if nothing tells the function's bounds */
    uint64_t start, size;
    uint32_t machine; /* ELF's number */
};
struct function_bytes symbols_code(struct symbols *symbols, uint64_t address);

/* The compiler of the code at `address` and its flags, as far as the debug information has them; else "". */
const char *symbols_producer(struct symbols *symbols, uint64_t address);

/* These visit a function's rows in the line table, and its calls of functions that have symbols, by rising address. */
void symbols_lines(struct symbols *symbols, uint64_t start, uint64_t size,
                   void (*visit)(void *data, uint64_t address, const char *file, unsigned line), void *data);
void symbols_calls(struct symbols *symbols, uint64_t start, uint64_t size,
                   void (*visit)(void *data, uint64_t end, const char *callee), void *data);

/* Whether the debug information is in a file that a distribution has installed. Those are large and compressed, so
 * they are slow to open. */
bool symbols_debug_is_apart(struct symbols *symbols);

/* Whether the wrapper has recorded this of the file; probe_format.h lists the entries. */
bool symbols_record_has(struct symbols *symbols, const char *entry);

/* Or probes. Quick: it reads only the dynamic symbols. */
bool file_calls_hooks(const char *path);
