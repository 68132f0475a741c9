/* Known call paths to MPI and OpenMP. `left` and `right` have frames of one size, so `meet` is at one depth in both. */
#include "burn.h"

#include <mpi.h>
#include <stdio.h>

enum { POLLS = 300000 };

#define FUNCTION __attribute__((noinline)) void

FUNCTION meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

FUNCTION left(void)
{
    meet();
}

FUNCTION right(void)
{
    meet();
}

FUNCTION kernel(void)
{
    BURN(150);
}

FUNCTION team(void)
{
#pragma omp parallel num_threads(2)
    kernel();
}

FUNCTION poll_in_vain(int polls)
{
    int sent = 42, received = 0, done = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    for (int i = 0; i < polls; i++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    while (!done)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    printf("received %d\n", received);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    for (int i = 0; i < 5; i++) {
        left();
        right();
        right();
    }
    team();
    poll_in_vain(count > 1 ? POLLS : 10);
    MPI_Finalize();
    return 0;
}
