/* Finds libomp, and starts it when libgomp would start. */
#include "stand_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBOMP_SYMBOL "__kmpc_fork_call"

struct start_up start_up;

static void *library_with(const char *symbol)
{
    Dl_info library;
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address && dladdr(address, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A libomp that the program or one of its libraries has brought serves all of them. */
void *original_named(const char *name)
{
    static void *_Atomic known;
    void *libomp = known;
    if (!libomp && !(libomp = library_with(LIBOMP_SYMBOL)) &&
        !(libomp = dlopen(LIBOMP_LIBRARY, RTLD_LAZY | RTLD_GLOBAL))) {
        fprintf(stderr, "[instr] cannot load the OpenMP runtime: %s\n", dlerror());
        _exit(EXIT_FAILURE);
    }
    known = libomp;
    return dlsym(libomp, name);
}

void *allocate_or_exit(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory) {
        fprintf(stderr, "\nlibgomp: Out of memory allocating %zu bytes\n", size);
        exit(EXIT_FAILURE);
    }
    return memory;
}

unsigned count_cpus(void)
{
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof mask, mask) == 0 ? (unsigned)CPU_COUNT_S(sizeof mask, mask) : 1;
}

/* Whether the module names libomp's own entry point, without being libomp or this library. */
static int is_compiled_for_libomp(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    return module_names(module, LIBOMP_SYMBOL) && !module_names(module, "GOMP_1.0");
}

/* Not so if the real libgomp comes first, as in a plain program that loads an instrumented library. */
static bool is_in_use(void)
{
    Dl_info found, self;
    return dladdr(dlsym(RTLD_DEFAULT, "GOMP_ordered_end"), &found) && dladdr(&start_up, &self) &&
           found.dli_fbase == self.dli_fbase;
}

__attribute__((constructor)) static void start(void)
{
    int error = errno;
    bool in_use = is_in_use();
    if (in_use || dlsym(RTLD_DEFAULT, LIBOMP_SYMBOL))
        originals_find();
    start_up.cpus = count_cpus();
    start_up.imitates = in_use && !dl_iterate_phdr(is_compiled_for_libomp, NULL);
    if (start_up.imitates)
        start_libomp();
    start_up.cancels = starts_with(getenv("OMP_CANCELLATION"), "true");
    dlerror();
    errno = error;
}
