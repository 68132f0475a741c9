/* For a library that stands in front of another's functions: calling the originals.
 *
 * Looking one up takes the dynamic loader's lock, which a thread that is waiting for ours may hold. So the library's
 * constructor finds them all, and only a call that comes before that looks for itself.
 */
#pragma once

#include "adapter.h"

#include <stdatomic.h>

struct original {
    const char *name;
    void *_Atomic function;
};

/* Each library defines this: where its originals come from. */
void *original_named(const char *name);

static inline void *original_function(struct original *original)
{
    void *function = atomic_load_explicit(&original->function, memory_order_relaxed);
    if (unlikely(!function))
        original->function = function = original_named(original->name);
    return function;
}

/* The original function `symbol`, with the type of the declared function `like`. */
#define ORIGINAL_LIKE(like, symbol)                                                        \
    ({                                                                                     \
        static struct original known __attribute__((section("originals"))) = {#symbol, 0}; \
        (__typeof__(&like))original_function(&known);                                      \
    })
#define ORIGINAL(name) ORIGINAL_LIKE(name, name)

static inline void originals_find(void)
{
    extern struct original __start_originals[] __attribute__((visibility("hidden")));
    extern struct original __stop_originals[] __attribute__((visibility("hidden")));
    for (struct original *original = __start_originals; original < __stop_originals; original++)
        original_function(original);
}
