/* Each rank sends (rank + 1) * 1000 bytes to the next, ROUNDS times. Rank 0 is late in the first round. */
#include "planted.h"

#include <mpi.h>
#include <stdlib.h>

static int rank, size;

SEEN void pass_on(void)
{
    static char out[8000], in[8000];
    MPI_Request request;
    MPI_Irecv(in, sizeof in, MPI_CHAR, (rank + size - 1) % size, 7, MPI_COMM_WORLD, &request);
    MPI_Send(out, (rank + 1) * 1000, MPI_CHAR, (rank + 1) % size, 7, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    predict(rank == 0 ? 300 : 20);
    for (int round = 0; round < atoi(arguments[1]); round++)
        pass_on();
    smooth(50);
    MPI_Finalize();
}
