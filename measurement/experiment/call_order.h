/* The two orders in which CUBE4 stores the rows of a call tree. Siblings go by rising id. */
#pragma once

#include "definitions.h"

/* The position of each call path, by id, in malloc's memory; NULL without memory. Exclusive metrics use pre-order.
 * Inclusive ones number a root, then all children of a path before they descend into each. */
uint32_t *call_order(const struct definitions *definitions, bool inclusive);
