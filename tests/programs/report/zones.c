/* A small multi-zone solver for the page's timeline: in each of STEPS steps, eight zones are solved by a team of
 * threads, and the two ranks exchange a halo. Rank 1 has more to do, so rank 0 waits for it. */
#include <mpi.h>
#include <stdlib.h>

enum { ZONES = 8, HALO = 500 };

static int rank;

__attribute__((noinline)) void solve(void)
{
#pragma omp parallel
    {
        volatile double value = 1;
        for (int i = 0; i < 20000 * (1 + 2 * rank); i++)
            value = value * 0.5 + 1;
    }
}

__attribute__((noinline)) void adi(void)
{
    solve();
    __asm__ volatile("");
}

__attribute__((noinline)) void exchange(void)
{
    static double out[2 * HALO], in[2 * HALO];
    MPI_Request requests[2];
    MPI_Irecv(in, 2 * HALO, MPI_DOUBLE, 1 - rank, 7, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, (1 + rank) * HALO / 2, MPI_DOUBLE, 1 - rank, 7, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int count, char **arguments)
{
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < atoi(arguments[1]); step++) {
        exchange();
        for (int zone = 0; zone < ZONES; zone++)
            adi();
    }
    MPI_Finalize();
}
