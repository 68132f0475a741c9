/* The history of one process: a bounded number of intervals, each with a bounded number of items.
 *
 * Items    An item is an amount at one place. Where an interval has too many, two light neighbours become one, which
 *          gets the place of either by the odds of their weights. So heavy items are exact, light ones are right on
 *          average, and each type's total is kept.
 * Marks    A mark says how many visits of a repeated call path a thread had begun at one moment.
 * Times    Nanoseconds, which the encoding rounds to microseconds.
 * Safety   Nothing here allocates or uses floating point, so it is safe in signal handlers.
 *
 * The encoding is that of wire.h: start, length, the number of intervals and their whole duration; of each its
 * duration, its three sizes of memory in KiB, each count of bytes, the number of items, their type, key, id and weight,
 * the number of marks, and their id, visits and time before the interval's end. In a snapshot an id is that of a node,
 * or for a sample's item of a frame.
 *
 * The profile's archive has the member MEMBER_HISTORY: a version, and for each process one more than its rank, the
 * number of its places, of each the call path, estimate^ and kind of thread, and its history as a byte string. There an
 * id is the number of a place, and the start is a time since 1970. A zero between two processes means nothing.
 */
#pragma once

#include "vocabulary.h"
#include "wire.h"

#define MEMBER_HISTORY "instr.history"
enum { HISTORY_FORMAT_VERSION = 1, MOST_INTERVALS = 128, MOST_ITEMS = 34, MOST_MARKS = 8 };

/* The first is measured, and the others are by samples. A page fault weighs FAULT_WEIGHT. */
enum item_type { ITEM_SELF_TIME, ITEM_ON_CPU, ITEM_BLOCKED, ITEM_PREEMPTED, ITEM_FAULTS, ITEM_TYPE_COUNT };
enum { FAULT_WEIGHT = 1000 };

enum thread_kind { THREAD_KIND_PRIMARY, THREAD_KIND_TEAM, THREAD_KIND_OTHER, THREAD_KIND_COUNT };

/* The last two are the kernel's, of storage. */
enum traffic_kind {
    TRAFFIC_SENT,
    TRAFFIC_RECEIVED,
    TRAFFIC_READ,
    TRAFFIC_WRITTEN,
    TRAFFIC_STORAGE_READ,
    TRAFFIC_STORAGE_WRITTEN,
    TRAFFIC_COUNT
};

/* A key's fields, by their lowest bits. Items are sorted by key, and the more of it two share, the sooner they are
 * pooled. Those of one key are pooled at once. */
enum { KEY_FUNCTION = 6, KEY_CLASS = 18, KEY_THREAD_KIND = 27, KEY_TYPE = 29 };

struct history_item {
    uint32_t key, id;
    uint64_t weight;
};

static inline uint32_t item_key(enum item_type type, enum thread_kind kind, enum paradigm paradigm, enum role role,
                                uint32_t place)
{
    _Static_assert(PARADIGM_COUNT * ROLE_COUNT <= 1 << (KEY_THREAD_KIND - KEY_CLASS), "a class needs more bits");
    return (uint32_t)type << KEY_TYPE | kind << KEY_THREAD_KIND | (paradigm * ROLE_COUNT + role) << KEY_CLASS |
           (place & ((1U << KEY_CLASS) - 1));
}

static inline enum item_type item_type_of(const struct history_item *item)
{
    return item->key >> KEY_TYPE;
}

struct history_mark {
    uint32_t id, visits;
    uint64_t time; /* at which the last of them began */
};

struct history_interval {
    uint64_t end;
    /* Anonymous memory is resident, and private memory need not be. */
    uint64_t resident, anonymous, private; /* the most bytes that a reading in it found; 0 if unknown */
    uint64_t traffic[TRAFFIC_COUNT];
    uint32_t item_count, mark_count;
    struct history_item items[MOST_ITEMS];
    struct history_mark marks[MOST_MARKS];
};

struct history {
    uint64_t start;
    uint64_t length; /* a power of two. Intervals end just after its multiples on the job's clock */
    uint32_t count;
    struct history_interval intervals[MOST_INTERVALS];
};

static inline uint64_t interval_start(const struct history *history, uint32_t index)
{
    return index ? history->intervals[index - 1].end : history->start;
}

/* What an id stands for in the profile's archive. */
struct history_place {
    uint32_t callpath; /* the open visit */
    uint32_t estimate; /* UINT32_MAX unless it is a sample's */
    enum thread_kind kind;
};

/* Collects any number of items. Starts zeroed. */
struct item_pool {
    uint32_t count;
    uint64_t random;
    uint64_t accepted_loss; /* the last that making room has caused; within a class, so much may be lost at once */
    struct history_item items[2 * MOST_ITEMS];
};

void pool_add(struct item_pool *pool, struct history_item item);
void pool_add_all(struct item_pool *pool, const struct history_interval *interval);

/* Replaces the interval's items by the pool's, and empties that. */
void pool_drain(struct item_pool *pool, struct history_interval *interval);

/* Gives each node below `count` its new id, and UINT32_MAX to the others. */
void history_renumber(struct history *history, const uint32_t *ids, size_t count);

void history_put(struct writer *out, const struct history *history);
/* Reads only `start`, `length` and `count`, and gives the end. */
uint64_t history_get_head(struct reader *in, struct history *history);
bool history_get(struct reader *in, struct history *history);
