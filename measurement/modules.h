/* Modules: the executable and the shared libraries in which measured code has been seen. Call inside a guard. */
#pragma once

#include "filter.h"
#include "shared.h"

#include <link.h>

enum { LONGEST_BUILD_ID = 64 };

/* What a walk of the stack makes of its code. */
enum module_kind { MODULE_PROGRAM, MODULE_LIBC, MODULE_OPENMP, MODULE_MPI_ADAPTER, MODULE_OURS };

struct module {
    struct module *next;
    uint32_t id;
    enum module_kind kind;
    bool is_unloaded;
    bool has_hooks_apart; /* the wrapper vouches that no hook call in it serves two functions */
    const char *path;
    uintptr_t base; /* an address minus this is the address in the file */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    uintptr_t start, end;
    unsigned char build_id[LONGEST_BUILD_ID];
    size_t build_id_size;
};

/* From now on the filter is applied to the functions of each module as it is first seen, and at once to those that are
 * loaded: looking up names needs malloc, which a hook cannot always call. */
void modules_use_filter(const struct filter *filter);
bool module_excludes(const struct module *module, uintptr_t function);

/* NULL for an address outside any file. */
struct module *module_at(uintptr_t address);

/* The same for samples, and safe in signal handlers. It stands for the file, wherever and however often that is loaded,
 * so only its path, build id and kind hold. `base` gets the present one, or 0. */
struct module *module_running(uintptr_t address, uintptr_t *base);

struct module *modules_first(void);

/* The loaded segment that holds all of these bytes, or NULL. */
const ElfW(Phdr) * module_segment(const struct module *module, uintptr_t address, size_t size);
