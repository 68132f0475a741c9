/* Statuses, of either language. */
#pragma once

#include "call.h"

/* If the program ignores the call's statuses, puts `count` of the adapter's own in their place. False without memory.
 */
bool need_statuses(struct call *call, int count);

/* Copied, because Fortran's arrays of integers are less aligned than C's structure. */
MPI_Status status_at(const struct call *call, int index);

uint64_t status_bytes(const MPI_Status *status);
