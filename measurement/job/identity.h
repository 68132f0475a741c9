/* Which job this process belongs to, known without MPI from what its launcher left in the environment. */
#pragma once

#include <stdint.h>

extern struct job {
    uint64_t id;         /* the same on every process of the job */
    uint32_t rank, size; /* size is 0 if the launcher does not tell */
} job;

void job_identify(void);

/* Makes this process a job of its own. */
void job_stand_alone(void);
