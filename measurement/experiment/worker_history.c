#include "worker_history.h"

struct source {
    const struct snapshot *worker;
    const uint32_t *nodes, *frames;
};

static uint64_t part_of(uint64_t amount, double share)
{
    return (uint64_t)((double)(amount >> 63 ? 0 : amount) * share);
}

static void add_part(struct item_pool *pool, const struct source *source, const struct history_interval *own,
                     double share, struct history_interval *sum)
{
    const uint32_t kinds = ((1U << (KEY_TYPE - KEY_THREAD_KIND)) - 1) << KEY_THREAD_KIND;
    pool_add_all(pool, sum);
    for (const struct history_item *item = own->items; item < own->items + own->item_count; item++) {
        bool is_node = item_type_of(item) == ITEM_SELF_TIME;
        if (item->id < (is_node ? source->worker->nodes.count : source->worker->frames.count))
            pool_add(pool, (struct history_item){(item->key & ~kinds) | THREAD_KIND_OTHER << KEY_THREAD_KIND,
                                                 (is_node ? source->nodes : source->frames)[item->id],
                                                 part_of(item->weight, share)});
    }
    pool_drain(pool, sum);
    for (enum traffic_kind traffic = 0; traffic < TRAFFIC_COUNT; traffic++)
        sum->traffic[traffic] += part_of(own->traffic[traffic], share);
}

void add_worker_history(struct snapshot *rank, const struct snapshot *worker, const uint32_t *nodes,
                        const uint32_t *frames)
{
    if (!rank->history || !worker->history || worker->process.first_tick < rank->process.first_tick)
        return;
    const struct source source = {worker, nodes, frames};
    double delay = 1e9 * snapshot_seconds(&rank->process, worker->process.first_tick - rank->process.first_tick);
    struct item_pool pool = {.random = worker->worker.serial};
    for (uint32_t i = 0; i < worker->history->count; i++) {
        const struct history_interval *own = &worker->history->intervals[i];
        double start = delay + (double)interval_start(worker->history, i), end = delay + (double)own->end;
        for (uint32_t k = 0; k < rank->history->count; k++) {
            struct history_interval *sum = &rank->history->intervals[k];
            double from = (double)interval_start(rank->history, k), to = (double)sum->end;
            double overlap = (end < to ? end : to) - (start > from ? start : from);
            if (overlap > 0)
                add_part(&pool, &source, own, overlap / (end - start), sum);
        }
    }
}
