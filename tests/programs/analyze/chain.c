/* Rank 0 delays rank 1, which delays rank 2. */
#include "planted.h"

#include <mpi.h>

PHASE assemble(void)
{
    TIMED(0, nap(2 * DELAY));
}

int main(void)
{
    int rank, value = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank)
        TIMED(rank, MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    else
        assemble();
    if (rank < 2)
        MPI_Send(&value, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    write_records(rank);
    return MPI_Finalize();
}
