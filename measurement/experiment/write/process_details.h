/* One process's object in run.json. */
#pragma once

#include "part.h"

/* As JSON text, in malloc's memory; NULL without memory. */
char *process_details(struct part *part, struct member *member, const struct snapshot *snapshot);

/* "complete", "running" or "partial (<why>)". */
def_id process_status(struct part *part, const struct member *member);
