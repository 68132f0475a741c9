/* Where the adapter keeps what it knows of MPI's objects: reusable memory, and tables from handles to records.
 *
 * Threads   One lock guards all tables and the records in them. A thread may take it repeatedly, and holds it only
 *           across local MPI calls. It is skipped where MPI's thread level rules out concurrent calls.
 * Failure   Without memory an object stays unknown, and its messages go unrecorded. */
#pragma once

#include "adapter.h"

#include <pthread.h>

extern bool store_is_shared;
extern pthread_mutex_t store_mutex;

static inline void store_lock(void)
{
    if (store_is_shared)
        pthread_mutex_lock(&store_mutex);
}

static inline void store_unlock(void)
{
    if (store_is_shared)
        pthread_mutex_unlock(&store_mutex);
}

/* Memory that is not zeroed, or NULL. These two lock by themselves. */
void *pool_take(size_t size);
void pool_give(void *memory, size_t size);

/* The first member of a record. Several records may have one key: libraries share handles among complete requests, and
 * give a freed handle to one thread before another has removed its record. */
struct entry {
    uint64_t key;
    uint64_t generation; /* the table's, once this entry was in it */
    struct entry *next;  /* in its bucket, for the newest of a key */
    struct entry *older; /* of the same key */
};

/* Starts zeroed. The caller holds the lock. */
struct table {
    struct entry **buckets;
    unsigned bits;
    size_t keys;
    uint64_t generation; /* counts the entries ever added */
};

#define NEWEST UINT64_MAX

bool table_add(struct table *table, struct entry *entry, uint64_t key);

/* The newest record of `key` that the table had at `generation`, or NULL. */
void *table_find(const struct table *table, uint64_t key, uint64_t generation);
void table_remove(struct table *table, struct entry *entry);

/* How often this was called before with the same three values. */
uint32_t count_occurrence(uint32_t first, uint32_t second, uint64_t third);
