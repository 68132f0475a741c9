/* More than the page's timeline keeps, on rank 0: short calls around one long call, and small messages to itself. Rank
 * 1 makes a few short calls, and gets a few large messages. */
#include "planted.h"

#include <mpi.h>

enum { TICKS = 2000000, SMALL = 250000, FEW = 5, LARGE = 3000 };

SEEN void tick(void)
{
    __asm__ volatile("");
}

SEEN void ticks(int count)
{
    for (int i = 0; i < count; i++) {
        tick();
        if (i == count / 2)
            predict(20);
    }
}

int main(int count, char **arguments)
{
    static char out[LARGE], in[LARGE];
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ticks(rank ? FEW : TICKS);
    for (int round = 0; round < FEW; round++) {
        for (int i = 0; !rank && i < SMALL / FEW; i++)
            MPI_Sendrecv(out, 1, MPI_CHAR, 0, 1, in, 1, MPI_CHAR, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank)
            MPI_Recv(in, LARGE, MPI_CHAR, 0, round, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(out, LARGE, MPI_CHAR, 1, round, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
