/* Ranks 0 and 1 each wait for the other to send first. The rest wait for them. */
#include <mpi.h>

void exchange(int rank)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 40 + rank, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&value, 1, MPI_INT, 1 - rank, 41 - rank, MPI_COMM_WORLD);
}

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank < 2)
        exchange(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
