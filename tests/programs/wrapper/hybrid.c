/* Three threads of each rank call kernel once. */
#include "kernel.h"

#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    long own = 0, sum;
    MPI_Init(&argc, &argv);
#pragma omp parallel num_threads(3) reduction(+ : own)
    own += kernel(100);
    MPI_Allreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    printf("%ld\n", sum);
    MPI_Finalize();
    return 0;
}
