/* Work on several threads, on the CPUs that the process's own threads may use and now leave idle. */
#pragma once

#include <stddef.h>

/* Runs `work` on the calling thread and on up to `most` - 1 others, which take no signals. Returns when all have. */
void side_by_side(void *(*work)(void *data), void *data, size_t most);
