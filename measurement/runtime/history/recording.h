/* The process's history: see history.h. The background thread takes a reading at the end of each interval, and every
 * snapshot takes one. The program's threads do nothing for it but note which frames their samples have changed. */
#pragma once

#include "wire.h"

/* While the core starts, and in a forked worker; before the background thread starts. `to_job_time` converts
 * clock_nanoseconds, so that the intervals of all ranks end together. */
void history_start(uint64_t (*to_job_time)(uint64_t));

/* Takes a reading, and writes the snapshot's record. Call it before the nodes and frames are written. Safe in signal
 * handlers. */
void history_record(struct writer *writer);
