/* Hashes for tables and identities. They are the same on every process of a job. */
#pragma once

#include "basics.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * HASH_FACTOR;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 29;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const char *next = bytes;
    hash = hash_number(hash + 1, size);
    for (uint64_t word; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_number(hash, word);
    }
    uint64_t rest = 0;
    while (size)
        rest = rest << 8 | (unsigned char)next[--size];
    return hash_number(hash, rest);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, text ? strlen(text) : 0);
}
