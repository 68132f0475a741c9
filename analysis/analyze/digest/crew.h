/* The processes that one mpirun started for the analysis. The command is linked to no MPI library: it loads the
 * launcher's own, and only if it was launched. MPI's errors end the job, as is its default. */
#pragma once

#include "problem.h"
#include "wire.h"

struct crew {
    int rank, size;
    const struct mpi_library *mpi; /* NULL if it was not loaded */
};

/* False for a launched process that cannot reach the others, unless it is the first: that one says so, and goes on as
 * a crew of one. */
bool crew_join(struct crew *crew);
void crew_leave(const struct crew *crew);

/* The others return once the first process has called it. */
void crew_wait_for_first(const struct crew *crew);

/* Tells the first process whether all are sound, and if not, one's problem. Others get their own `is_sound` back. */
bool crew_all_sound(const struct crew *crew, bool is_sound, struct problem *problem);

enum { CREW_FIRST_TAG = 1 };

struct crew_send {
    bool is_active;
    uint64_t request;
};

void crew_send(const struct crew *crew, int peer, int tag, const void *bytes, size_t size);
void crew_start_send(const struct crew *crew, int peer, int tag, const struct writer *bytes, struct crew_send *send);
void crew_finish_send(const struct crew *crew, struct crew_send *send);

/* Replaces what `bytes` held. It sleeps rather than spins, as there may be more processes than cores. */
void crew_receive(const struct crew *crew, int peer, int tag, struct writer *bytes);
