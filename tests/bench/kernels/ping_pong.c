/* Pairs of ranks send messages of 8 bytes to 4 KiB back and forth, and count up in them. The argument is the number of
 * trips for each size. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST = 512 };

static long message[LONGEST];

void bounce(int rank, int length, long trips)
{
    for (long turn = 0; turn < 2 * trips; turn++) {
        if (turn % 2 == rank % 2) {
            message[length - 1]++;
            MPI_Send(message, length, MPI_LONG, rank ^ 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(message, length, MPI_LONG, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long trips = count == 2 ? strtol(arguments[1], NULL, 10) : 1, total = 0;
    for (int length = 1; length <= LONGEST; length *= 8) {
        bounce(rank, length, trips);
        if (message[length - 1] != 2 * trips)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        total += message[length - 1];
    }
    if (rank == 0)
        printf("%ld\n", total);
    return MPI_Finalize();
}
