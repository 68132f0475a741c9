/* The blocks that the program has allocated and not yet freed. Any thread may call. */
#pragma once

#include "adapter.h"

struct block {
    uint64_t size;
    uint64_t *leaked; /* the bytes_leaked of the call path that allocated it; may be NULL */
};

/* False without memory. */
bool blocks_add(const void *address, struct block block);

/* False if the block is not known. */
bool blocks_take(const void *address, struct block *block);
