/* Two ranks share out their cells unevenly, or with an argument evenly. */
#include "planted.h"

#include <mpi.h>

PHASE relax(int cells)
{
    nap(cells);
}

PHASE write_log(void)
{
    nap(DELAY);
}

int main(int count, char **arguments)
{
    (void)arguments;
    int rank, value = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    relax(count > 1 ? 5 * DELAY : rank ? 9 * DELAY : DELAY);
    /* This hid in rank 0's wait, so the gain is less than the imbalance. */
    if (!rank)
        write_log();
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    record("run", rank, start);
    write_records(rank);
    return MPI_Finalize();
}
