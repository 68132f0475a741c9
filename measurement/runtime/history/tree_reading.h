/* What the call trees have gained since the last reading. Their threads run on meanwhile, so an amount may be off by
 * the time that a reading takes; the next one makes up for that. One caller at a time; safe in signal handlers. */
#pragma once

#include "base/clock.h"
#include "history.h"
#include "model/node.h"

/* Forgets all earlier readings. */
void tree_reading_start(void);

/* Adds self times to the pool, the marks of threads other than OpenMP's workers to `reading`, and all bytes so far to
 * `traffic`. */
void tree_read(struct moment last, struct moment now, struct item_pool *pool, struct history_interval *reading,
               uint64_t traffic[TRAFFIC_COUNT]);

uint32_t tree_item_key(enum item_type type, const struct node *node, uint32_t place);

/* Replaces the node's earlier mark, or that of a node which is less likely to count the program's steps. */
void tree_keep_mark(struct history_interval *interval, struct history_mark mark);
