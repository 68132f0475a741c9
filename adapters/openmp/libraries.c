#include "libraries.h"

#include "interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

enum { RUNTIME, STAND_IN, ADAPTER, LIBRARY_COUNT };
static struct extent {
    uintptr_t start, size;
} libraries[LIBRARY_COUNT];

static const void *runtime_function;

static bool holds(struct extent extent, uintptr_t address)
{
    return address - extent.start < extent.size;
}

static int note_library(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        struct extent extent = {module->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (holds(extent, (uintptr_t)runtime_function))
            libraries[RUNTIME] = extent;
        else if (holds(extent, (uintptr_t)note_library))
            libraries[ADAPTER] = extent;
        else if (strstr(module->dlpi_name, "/libgomp.so") || strstr(module->dlpi_name, "/libinstr-gomp.so"))
            libraries[STAND_IN] = extent;
    }
    return 0;
}

void runtime_locate(const void *function)
{
    runtime_function = function;
    dl_iterate_phdr(note_library, NULL);
}

/* `name` may end in "@" and a version. A library without that version serves too. */
static void *symbol_in(void *library, const char *name)
{
    const char *version = strchrnul(name, '@');
    char *symbol = strndupa(name, version - name);
    void *function = *version ? dlvsym(library, symbol, version + 1) : NULL;
    return function ? function : dlsym(library, symbol);
}

/* A runtime that a plug-in has brought along privately is not among the next libraries. */
void *original_named(const char *name)
{
    void *function = symbol_in(RTLD_NEXT, name);
    if (function)
        return function;
    Dl_info runtime;
    const char *file = runtime_function && dladdr(runtime_function, &runtime) ? runtime.dli_fname : "libgomp.so.1";
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    function = library ? symbol_in(library, name) : NULL;
    dlerror();
    return function;
}

__attribute__((constructor)) static void start(void)
{
    int error = errno;
    originals_find();
    errno = error;
}

bool is_program_code(const void *code)
{
    uintptr_t address = (uintptr_t)code;
    return code && !holds(libraries[RUNTIME], address) && !holds(libraries[STAND_IN], address) &&
           !holds(libraries[ADAPTER], address);
}
