/* The first stage, which needs no other location: from one location's events to its steps. */
#pragma once

#include "program.h"
#include "steps.h"

struct digest *digest_open(struct program *program, def_id location);
void digest_close(struct digest *digest);

/* Valid until the next call. Only the last batch can be empty, and none may be asked for after it. */
struct batch digest_next(struct digest *digest);
