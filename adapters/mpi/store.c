#include "store.h"

#include <string.h>

bool store_is_shared = true;
pthread_mutex_t store_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

enum { SMALLEST_BITS = 4, SLAB_SIZE = 16384, FIRST_TABLE_BITS = 6 };

/* One list of free blocks for each power of two. */
static struct block {
    struct block *next;
} * free_blocks[64];

static unsigned size_bits(size_t size)
{
    return size <= 1 << SMALLEST_BITS ? SMALLEST_BITS : 64 - __builtin_clzll(size - 1);
}

static void push_block(struct block *block, unsigned bits)
{
    block->next = free_blocks[bits];
    free_blocks[bits] = block;
}

static void refill(unsigned bits)
{
    size_t size = (size_t)1 << bits, total = size < SLAB_SIZE ? SLAB_SIZE : size;
    char *slab = instr_allocate(total);
    for (; slab && total; total -= size)
        push_block((struct block *)(slab + total - size), bits);
}

void *pool_take(size_t size)
{
    unsigned bits = size_bits(size);
    store_lock();
    if (unlikely(!free_blocks[bits]))
        refill(bits);
    struct block *block = free_blocks[bits];
    if (block)
        free_blocks[bits] = block->next;
    store_unlock();
    return block;
}

void pool_give(void *memory, size_t size)
{
    if (!memory)
        return;
    store_lock();
    push_block(memory, size_bits(size));
    store_unlock();
}

static uint64_t scramble(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15;
}

/* The link that leads to the newest entry of `key`, or that ends its bucket. */
static struct entry **link_to(const struct table *table, uint64_t key)
{
    struct entry **link = &table->buckets[scramble(key) >> (64 - table->bits)];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

/* Without memory the buckets just get longer. */
static void grow(struct table *table)
{
    struct table old = *table;
    unsigned bits = old.buckets ? old.bits + 1 : FIRST_TABLE_BITS;
    struct entry **buckets = pool_take(sizeof *buckets << bits);
    if (!buckets)
        return;
    table->buckets = memset(buckets, 0, sizeof *buckets << bits);
    table->bits = bits;
    for (size_t i = 0; old.buckets && i < (size_t)1 << old.bits; i++)
        for (struct entry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = NULL;
            *link_to(table, entry->key) = entry;
        }
    pool_give(old.buckets, sizeof *buckets << old.bits);
}

bool table_add(struct table *table, struct entry *entry, uint64_t key)
{
    if (unlikely(!table->buckets || table->keys >> table->bits))
        grow(table);
    if (unlikely(!table->buckets))
        return false;
    struct entry **link = link_to(table, key), *older = *link;
    *entry = (struct entry){key, ++table->generation, older ? older->next : NULL, older};
    *link = entry;
    table->keys += !older;
    return true;
}

void *table_find(const struct table *table, uint64_t key, uint64_t generation)
{
    struct entry *entry = table->keys ? *link_to(table, key) : NULL;
    while (entry && entry->generation > generation)
        entry = entry->older;
    return entry;
}

void table_remove(struct table *table, struct entry *entry)
{
    struct entry **link = link_to(table, entry->key);
    if (*link != entry) {
        while (*link != entry)
            link = &(*link)->older;
        *link = entry->older;
    } else if (entry->older) {
        entry->older->next = entry->next;
        *link = entry->older;
    } else {
        *link = entry->next;
        table->keys--;
    }
}

uint32_t count_occurrence(uint32_t first, uint32_t second, uint64_t third)
{
    static struct table counters;
    uint64_t pair = (uint64_t)first << 32 | second, key = scramble(pair) ^ third;
    struct counter {
        struct entry entry;
        uint64_t pair;
        uint32_t count;
    } *counter = table_find(&counters, key, NEWEST);
    while (counter && counter->pair != pair)
        counter = (struct counter *)counter->entry.older;
    if (counter)
        return counter->count++;
    counter = pool_take(sizeof *counter);
    if (counter && table_add(&counters, &counter->entry, key)) {
        counter->pair = pair;
        counter->count = 1;
    }
    return 0;
}
