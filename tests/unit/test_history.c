#include "basics.h"
#include "history.h"
#include "unit.h"

#include <stdlib.h>

enum { LIGHT_ITEMS = 1000, LIGHT = 1000, HEAVY = 400000, HEAVY_ID = 500 };

static uint32_t key_of(enum item_type type, enum paradigm paradigm, uint32_t function)
{
    return item_key(type, THREAD_KIND_TEAM, paradigm, ROLE_FUNCTION, function << KEY_FUNCTION);
}

/* A tenth of the light ones are MPI's, and one is a sample. */
static void fill(struct item_pool *pool, struct history_interval *interval)
{
    for (uint32_t i = 0; i < LIGHT_ITEMS; i++) {
        uint32_t id = i * 337 % LIGHT_ITEMS;
        pool_add(pool, (struct history_item){
                           key_of(id ? ITEM_SELF_TIME : ITEM_BLOCKED, id > 900 ? PARADIGM_MPI : PARADIGM_COMPILER, id),
                           id, id == HEAVY_ID ? HEAVY : LIGHT});
    }
    pool_drain(pool, interval);
}

TEST(pooling_keeps_each_types_total_and_is_right_on_average)
{
    enum { ROUNDS = 200 };
    struct item_pool pool = {0};
    uint64_t heavy = 0, mpi = 0, first_tenth = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct history_interval interval;
        uint64_t totals[ITEM_TYPE_COUNT] = {0};
        fill(&pool, &interval);
        CU_ASSERT_EQUAL(interval.item_count, MOST_ITEMS);
        for (const struct history_item *item = interval.items; item < interval.items + interval.item_count; item++) {
            totals[item_type_of(item)] += item->weight;
            heavy += item->id == HEAVY_ID ? item->weight : 0;
            mpi += item->id > 900 ? item->weight : 0;
            first_tenth += item->id <= 100 ? item->weight : 0;
        }
        CU_ASSERT_EQUAL(totals[ITEM_SELF_TIME], (LIGHT_ITEMS - 2) * LIGHT + HEAVY);
        CU_ASSERT_EQUAL(totals[ITEM_BLOCKED], LIGHT);
    }
    CU_ASSERT_DOUBLE_EQUAL((double)heavy / ROUNDS, HEAVY, 0.01 * HEAVY);
    CU_ASSERT_EQUAL(mpi, (uint64_t)ROUNDS * 99 * LIGHT);
    CU_ASSERT_DOUBLE_EQUAL((double)first_tenth / ROUNDS, 101 * LIGHT, 5 * LIGHT);
}

/* A month on 256 threads, with a million nodes. */
TEST(the_fullest_history_stays_under_100_kilobytes_and_comes_back)
{
    const uint64_t length = UINT64_C(20000000000000);
    static struct history history = {.length = UINT64_C(1) << 44, .count = MOST_INTERVALS}, read;
    for (uint32_t i = 0; i < MOST_INTERVALS; i++) {
        struct history_interval *each = &history.intervals[i];
        *each = (struct history_interval){(i + 1) * length,  UINT64_C(1) << 40,        UINT64_C(1) << 39,
                                          UINT64_C(1) << 41, .item_count = MOST_ITEMS, .mark_count = MOST_MARKS};
        for (enum traffic_kind traffic = 0; traffic < TRAFFIC_COUNT; traffic++)
            each->traffic[traffic] = (UINT64_C(1) << 48) + traffic;
        for (uint32_t k = 0; k < MOST_ITEMS; k++)
            each->items[k] = (struct history_item){
                item_key(k % ITEM_TYPE_COUNT, THREAD_KIND_OTHER, PARADIGM_MPI, ROLE_RMA, k), 1000000 + k, 8 * length};
        for (uint32_t k = 0; k < MOST_MARKS; k++)
            each->marks[k] = (struct history_mark){1000000 + k, 1U << 31, each->end - length / 2};
    }
    struct writer out = {0};
    history_put(&out, &history);
    CU_ASSERT(sizeof history < 100000 && out.size < 100000);
    struct reader in = reader_of(out.bytes, out.size);
    CU_ASSERT(history_get(&in, &read) && in.next == in.end && read.count == MOST_INTERVALS);
    CU_ASSERT(memcmp(read.intervals, history.intervals, sizeof read.intervals) == 0);
    in = reader_of(out.bytes, out.size - 1);
    CU_ASSERT(!history_get(&in, &read));
    free(out.bytes);
}
