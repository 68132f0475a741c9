/* Memory on the analysis's hot paths. As with store.h, running out of it ends the command. */
#pragma once

#include "store.h"

#include <stdlib.h>
#include <string.h>

/* PUSH without a call while there is room. The value must not itself append to the array. */
#define RESERVE(array, wanted) \
    ((array)->items && (wanted) <= (array)->capacity ? (void)0 : require_memory(ARRAY_RESERVE(array, wanted)))
#define APPEND(array, ...) (RESERVE(array, (array)->count + 1), (array)->items[(array)->count++] = (__VA_ARGS__))

/* Objects of one size that come and go often. A pool starts zeroed. A new object is zeroed the first time only, and
 * one that was given back keeps all but its first pointer's worth of bytes. */
struct pool {
    void *unused;
    ARRAY(void *) blocks;
};

enum { POOL_BLOCK = 256 /* objects */ };

void pool_grow(struct pool *pool, size_t size);
void pool_free(struct pool *pool);

static inline void *pool_take(struct pool *pool, size_t size)
{
    if (!pool->unused)
        pool_grow(pool, size);
    void *object = pool->unused;
    memcpy(&pool->unused, object, sizeof object);
    return object;
}

static inline void pool_give(struct pool *pool, void *object)
{
    memcpy(object, &pool->unused, sizeof object);
    pool->unused = object;
}
