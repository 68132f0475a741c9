/* What the adapter knows of communicators.
 *
 * Identity  All members give a communicator the same trace handle without talking to each other: it is the n-th with
 *           its groups that was made from its parent. One that reaches outside MPI_COMM_WORLD has no handle.
 * Lifetime  A record lasts until the program frees the communicator and nothing holds it any more.
 * NULL      stands for an unknown communicator, and every function takes it. */
#pragma once

#include "call.h"
#include "store.h"

struct communicator {
    struct entry entry;
    unsigned holders;
    int rank, size;
    int peer_count; /* the remote size of an inter-communicator, else the size */
    bool inter;
    struct peers *peers;
    instr_handle handle, groups[2];
};

extern INTERNAL struct communicator *world;

/* Between these two there is a world in which to place peers. */
void communicators_start(void);
void communicators_stop(void);

struct communicator *communicator_find_slow(MPI_Comm comm);
int world_rank_slow(const struct communicator *communicator, int peer);

/* Makes no MPI call, so `comm` may be invalid. */
static inline struct communicator *communicator_find(MPI_Comm comm)
{
    return likely(comm == MPI_COMM_WORLD && world) ? world : communicator_find_slow(comm);
}

/* For a valid `comm`, which is got to know if it is new. */
struct communicator *communicator_of(MPI_Comm comm);

struct communicator *communicator_hold(struct communicator *communicator);
void communicator_release(struct communicator *communicator);

/* Negative for a peer that is no rank of MPI_COMM_WORLD. */
static inline int world_rank_of(const struct communicator *communicator, int peer)
{
    return likely(communicator && communicator == world) ? peer : world_rank_slow(communicator, peer);
}

/* False for MPI_PROC_NULL, and for a bad rank: MPICH 5 reports success once a program's handler has had the error. */
static inline bool is_peer(const struct communicator *communicator, int rank)
{
    return communicator && rank >= 0 && rank < communicator->peer_count;
}

static inline instr_handle handle_of(const struct communicator *communicator)
{
    return communicator ? communicator->handle : 0;
}

/* A group's handle in the trace, or none. */
instr_handle group_handle(MPI_Group group);

/* The handle of the next window or file that is made on a communicator, or none. */
instr_handle next_handle_on(const struct communicator *communicator, enum handle_type type, const char *name);

/* Tells the core which message the open call is blocked on. */
static inline void waiting_for(const struct communicator *communicator, int peer, int tag)
{
    int world_rank = world_rank_of(communicator, peer);
    if (world_rank >= 0 || peer == MPI_ANY_SOURCE)
        instr_waiting_for(world_rank >= 0 ? world_rank : PEER_ANY, tag == MPI_ANY_TAG ? TAG_ANY : tag);
}
