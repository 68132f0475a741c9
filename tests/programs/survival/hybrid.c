/* Threads, messages and collectives, for as many rounds as the argument says. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local volatile double sink;

void cell(int i)
{
    sink += i;
}

void sweep(void)
{
#pragma omp parallel num_threads(2)
    {
        for (int i = 0; i < 200; i++)
            cell(i);
#pragma omp critical
        cell(0);
    }
}

int main(int count, char **arguments)
{
    int rank, size, provided, sum;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = atoi(arguments[1]); round > 0; round--) {
        sweep();
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &sum, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        usleep(1000);
    }
    MPI_Finalize();
}
