#include "pool.h"

void pool_grow(struct pool *pool, size_t size)
{
    char *block = allocate(POOL_BLOCK, size);
    PUSH(&pool->blocks, block);
    for (size_t i = POOL_BLOCK; i--;)
        pool_give(pool, block + i * size);
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->blocks.count; i++)
        free(pool->blocks.items[i]);
    free(pool->blocks.items);
    *pool = (struct pool){0};
}
