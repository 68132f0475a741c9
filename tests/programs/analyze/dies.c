/* Rank 1 waits for rank 0, which then crashes. */
#include "planted.h"

#include <mpi.h>
#include <signal.h>

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    nap(rank ? 0 : DELAY);
    TIMED(rank, MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    write_records(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!rank)
        raise(SIGSEGV);
    return MPI_Finalize();
}
