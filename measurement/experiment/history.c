#include "history.h"

#include "basics.h"

enum { MICROSECOND = 1000, KIBIBYTE = 1024 };

/* No sum of an interval's weights overflows, whatever a file holds. */
#define MOST_WEIGHT (UINT64_C(1) << 56)
#define LATEST_TIME (UINT64_C(1) << 62)

static void absorb(struct item_pool *pool, struct history_item *kept, struct history_item other)
{
    pool->random = pool->random * HASH_FACTOR + 1;
    uint64_t sum = kept->weight + other.weight;
    if ((uint64_t)((unsigned __int128)pool->random * sum >> 64) < other.weight)
        *kept = other;
    kept->weight = sum < MOST_WEIGHT ? sum : MOST_WEIGHT - 1;
}

/* How much it would blur to pool two neighbours. */
static uint64_t loss_of(const struct history_item *first, const struct history_item *second)
{
    uint32_t difference = first->key ^ second->key;
    unsigned shift = difference >> KEY_CLASS ? 6 : difference >> KEY_FUNCTION ? 2 : 0;
    return difference >> KEY_TYPE ? UINT64_MAX : difference ? (first->weight + second->weight) << shift : 0;
}

static bool share_class(const struct history_item *first, const struct history_item *second)
{
    return !((first->key ^ second->key) >> KEY_CLASS);
}

/* Two classes are pooled only where each has one item left. */
static void thin(struct item_pool *pool)
{
    while (pool->count > MOST_ITEMS) {
        struct history_item *best = pool->items, *last = pool->items + --pool->count;
        uint64_t least = UINT64_MAX;
        for (struct history_item *item = pool->items; item < last; item++) {
            bool has_better = !share_class(item, item + 1) && ((item > pool->items && share_class(item - 1, item)) ||
                                                               (item + 1 < last && share_class(item + 1, item + 2)));
            uint64_t loss = has_better ? UINT64_MAX : loss_of(item, item + 1);
            best = loss < least ? item : best;
            least = loss < least ? loss : least;
        }
        pool->accepted_loss = least;
        absorb(pool, best, best[1]);
        memmove(best + 1, best + 2, (size_t)(last - best - 1) * sizeof *best);
    }
}

void pool_add(struct item_pool *pool, struct history_item item)
{
    if (!item.weight)
        return;
    item.weight = item.weight < MOST_WEIGHT ? item.weight : MOST_WEIGHT - 1;
    struct history_item *end = pool->items + pool->count, *place = pool->items;
    for (size_t count = pool->count; count;) {
        size_t half = count / 2;
        bool is_beyond = place[half].key <= item.key;
        place += is_beyond ? half + 1 : 0;
        count = is_beyond ? count - half - 1 : half;
    }
    uint64_t before = place > pool->items && share_class(place - 1, &item) ? loss_of(place - 1, &item) : UINT64_MAX;
    uint64_t after = place < end && share_class(&item, place) ? loss_of(&item, place) : UINT64_MAX;
    if (before <= pool->accepted_loss || after <= pool->accepted_loss) {
        absorb(pool, before <= after ? place - 1 : place, item);
        return;
    }
    memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
    *place = item;
    if (++pool->count == LENGTH(pool->items))
        thin(pool);
}

void pool_add_all(struct item_pool *pool, const struct history_interval *interval)
{
    for (uint32_t i = 0; i < interval->item_count; i++)
        pool_add(pool, interval->items[i]);
}

void pool_drain(struct item_pool *pool, struct history_interval *interval)
{
    thin(pool);
    memcpy(interval->items, pool->items, pool->count * sizeof *pool->items);
    interval->item_count = pool->count;
    pool->accepted_loss = pool->count = 0;
}

void history_renumber(struct history *history, const uint32_t *ids, size_t count)
{
    for (struct history_interval *each = history->intervals; each < history->intervals + history->count; each++) {
        for (struct history_item *item = each->items; item < each->items + each->item_count; item++)
            if (item_type_of(item) == ITEM_SELF_TIME)
                item->id = item->id < count ? ids[item->id] : UINT32_MAX;
        for (struct history_mark *mark = each->marks; mark < each->marks + each->mark_count; mark++)
            mark->id = mark->id < count ? ids[mark->id] : UINT32_MAX;
    }
}

void history_put(struct writer *out, const struct history *history)
{
    PUT_NUMBERS(out, history->start / MICROSECOND, history->length, history->count,
                interval_start(history, history->count) / MICROSECOND - history->start / MICROSECOND);
    for (uint32_t i = 0; i < history->count; i++) {
        const struct history_interval *interval = &history->intervals[i];
        PUT_NUMBERS(out, interval->end / MICROSECOND - interval_start(history, i) / MICROSECOND,
                    interval->resident / KIBIBYTE, interval->anonymous / KIBIBYTE, interval->private / KIBIBYTE);
        put_numbers(out, interval->traffic, TRAFFIC_COUNT);
        put_number(out, interval->item_count);
        for (const struct history_item *item = interval->items; item < interval->items + interval->item_count; item++)
            PUT_NUMBERS(out, item_type_of(item), item->key & ((1U << KEY_TYPE) - 1), item->id,
                        (item->weight + MICROSECOND / 2) / MICROSECOND);
        put_number(out, interval->mark_count);
        for (const struct history_mark *mark = interval->marks; mark < interval->marks + interval->mark_count; mark++)
            PUT_NUMBERS(out, mark->id, mark->visits,
                        mark->time < interval->end ? (interval->end - mark->time) / MICROSECOND : 0);
    }
}

static void get_interval(struct reader *in, uint64_t start, struct history_interval *interval)
{
    interval->end = start + get_below(in, (LATEST_TIME - start) / MICROSECOND) * MICROSECOND;
    interval->resident = get_below(in, MOST_WEIGHT / KIBIBYTE) * KIBIBYTE;
    interval->anonymous = get_below(in, MOST_WEIGHT / KIBIBYTE) * KIBIBYTE;
    interval->private = get_below(in, UINT64_MAX / KIBIBYTE) * KIBIBYTE;
    for (enum traffic_kind traffic = 0; traffic < TRAFFIC_COUNT; traffic++)
        interval->traffic[traffic] = get_number(in);
    interval->item_count = (uint32_t)get_below(in, MOST_ITEMS + 1);
    for (struct history_item *item = interval->items; item < interval->items + interval->item_count; item++) {
        item->key = (uint32_t)get_below(in, ITEM_TYPE_COUNT) << KEY_TYPE;
        item->key |= (uint32_t)get_below(in, 1U << KEY_TYPE);
        item->id = (uint32_t)get_below(in, UINT32_MAX);
        item->weight = get_below(in, MOST_WEIGHT / MICROSECOND + 2) * MICROSECOND;
    }
    interval->mark_count = (uint32_t)get_below(in, MOST_MARKS + 1);
    for (struct history_mark *mark = interval->marks; mark < interval->marks + interval->mark_count; mark++) {
        mark->id = (uint32_t)get_below(in, UINT32_MAX);
        mark->visits = (uint32_t)get_below(in, UINT32_MAX);
        mark->time = interval->end - get_below(in, interval->end / MICROSECOND + 1) * MICROSECOND;
    }
}

uint64_t history_get_head(struct reader *in, struct history *history)
{
    history->start = get_below(in, LATEST_TIME / MICROSECOND) * MICROSECOND;
    history->length = get_below(in, LATEST_TIME);
    history->count = (uint32_t)get_below(in, MOST_INTERVALS + 1);
    return history->start + get_below(in, (LATEST_TIME - history->start) / MICROSECOND) * MICROSECOND;
}

bool history_get(struct reader *in, struct history *history)
{
    uint64_t end = history_get_head(in, history);
    for (uint32_t i = 0; i < history->count; i++)
        get_interval(in, interval_start(history, i), &history->intervals[i]);
    return !in->failed && history->length && interval_start(history, history->count) == end;
}
