#include "process/originals.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

void *libc_function(const char *name)
{
    static void *_Atomic libc;
    if (!libc)
        libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(libc, name);
}

void *original_named(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    return next ? next : libc_function(name);
}

bool core_is_in_front(void)
{
    return dlsym(RTLD_DEFAULT, "__sysv_signal") != libc_function("__sysv_signal");
}
