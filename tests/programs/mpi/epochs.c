/* The kinds of synchronisation, topology and file access that traffic.c lacks, on two ranks. */
#include "expect.h"

static int rank, peer, out[8], in[8];

void epochs(void)
{
    MPI_Win window;
    MPI_Group world, other;
    int *memory;
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_set_name(window, "cells");
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &other);
    MPI_Win_post(other, 0, window);
    MPI_Win_start(other, 0, window);
    MPI_Get(in, 3, MPI_INT, peer, 0, 3, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, window);
    MPI_Compare_and_swap(&out[0], &out[1], in, MPI_INT, peer, 0, window);
    MPI_Win_flush_local(peer, window);
    MPI_Win_flush_all(window);
    MPI_Get_accumulate(NULL, 0, MPI_INT, in, 2, MPI_INT, peer, 0, 2, MPI_INT, MPI_NO_OP, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

/* One edge, from rank 0 to rank 1. */
void graph(void)
{
    MPI_Comm edge;
    int count = 5, offset = 0, weight = 1;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank, &peer, &weight, !rank, &peer, &weight, MPI_INFO_NULL, 0,
                                   &edge);
    MPI_Neighbor_alltoallv(out, &count, &offset, MPI_INT, in, &count, &offset, MPI_INT, edge);
    MPI_Comm_free(&edge);
}

/* Each rank has a file to itself, and asks for more than it holds. */
void own_file(void)
{
    MPI_File file;
    const char *name = rank ? "one.data" : "zero.data";
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_all_begin(file, out, 3, MPI_INT);
    MPI_File_write_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, in, 8, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_File_delete(name, MPI_INFO_NULL);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = !rank;
    epochs();
    graph();
    own_file();
    return MPI_Finalize();
}
