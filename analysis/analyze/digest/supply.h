/* Where the replay gets its steps. Alone, a process digests every location itself. Under mpirun the traced processes
 * are dealt out among all; the first, the leader, replays, and the others serve it batches, one ahead of its need. */
#pragma once

#include "crew.h"
#include "digest.h"

struct supply *supply_open(struct program *program, const struct crew *crew);

/* Valid until the location's next. */
struct batch supply_next(struct supply *supply, def_id location);

/* Starts every location from its beginning. A pass must take all batches. */
void supply_begin_pass(struct supply *supply);
void supply_close(struct supply *supply);

/* For the others: returns once the leader has dismissed them. `program` is NULL if they could not open it. */
void supply_serve(struct program *program, const struct crew *crew);
void supply_dismiss(const struct crew *crew);
