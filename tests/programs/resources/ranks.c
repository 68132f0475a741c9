/* Rank 0 runs a shell command while all ranks are being measured. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    int status = rank == 0 ? system(arguments[1]) : 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status != 0;
}
