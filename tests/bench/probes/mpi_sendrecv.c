/* Times MPI_Sendrecv against PMPI_Sendrecv, which no tool sees, in alternating rounds around a ring of all ranks.
 * Rank 0 prints nanoseconds: two timer reads, the bare call, what the tool adds, and when it calls MPI_Finalize. */
#include "probe.h"

#include <mpi.h>

enum { ROUNDS = 501, CALLS = 2000 };

typedef int exchange(const void *, int, MPI_Datatype, int, int, void *, int, MPI_Datatype, int, int, MPI_Comm,
                     MPI_Status *);

static double time_calls(exchange *call, int rank, int size)
{
    double out = 1, in, start = nanoseconds(CLOCK_MONOTONIC);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < CALLS; i++)
        call(&out, 1, MPI_DOUBLE, next, 0, &in, 1, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (nanoseconds(CLOCK_MONOTONIC) - start) / CALLS;
}

int main(int argc, char **argv)
{
    int rank, size;
    double floors[ROUNDS], bare[ROUNDS], added[ROUNDS];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < ROUNDS; round++) {
        floors[round] = time_floor(CLOCK_MONOTONIC, CALLS);
        bare[round] = time_calls(PMPI_Sendrecv, rank, size);
        added[round] = time_calls(MPI_Sendrecv, rank, size) - bare[round];
    }
    if (rank == 0) {
        print_figure("floor", median(floors, ROUNDS));
        print_figure("bare", median(bare, ROUNDS));
        print_figure("added", median(added, ROUNDS));
        print_figure("calls", ROUNDS * CALLS);
        print_figure("finalizing", nanoseconds(CLOCK_MONOTONIC));
    }
    MPI_Finalize();
}
