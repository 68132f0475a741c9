/* Two ranks of two threads with known delays. Each rank prints its time outside MPI, each thread's useful time, and its
 * run time. */
#include "planted.h"

#include <mpi.h>
#include <omp.h>

int main(int count, char **arguments)
{
    int rank, provided, token = 0;
    double useful[2] = {0};
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    double start = now();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    useful[0] = predict(200);
#pragma omp parallel num_threads(2)
    useful[omp_get_thread_num()] += correct(100 + 300 * omp_get_thread_num() + 200 * rank);
    double outside = now() - start;
    MPI_Sendrecv_replace(&token, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double alone = smooth(rank ? 0 : 300);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%f %f %f %f\n", outside + alone, useful[0] + alone, useful[1], now() - start);
    MPI_Finalize();
}
