/* Times MPI_Sendrecv against PMPI_Sendrecv, which no tool sees, in alternating rounds around a ring of all ranks.
 * Rank 0 prints nanoseconds: two timer reads, the bare call, what the tool adds, and MPI_Finalize's share per call. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 501, CALLS = 2000 };

typedef int exchange(const void *, int, MPI_Datatype, int, int, void *, int, MPI_Datatype, int, int, MPI_Comm,
                     MPI_Status *);

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

#ifdef __x86_64__
#define read_timer() __builtin_ia32_rdtsc()
#else
#define read_timer() now()
#endif

static double time_timer(void)
{
    double start = now();
    for (int i = 0; i < CALLS; i++) {
        volatile double first = (double)(long long)read_timer(), second = (double)(long long)read_timer();
        (void)first, (void)second;
    }
    return (now() - start) / CALLS;
}

static double time_calls(exchange *call, int rank, int size)
{
    double out = 1, in, start = now();
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < CALLS; i++)
        call(&out, 1, MPI_DOUBLE, next, 0, &in, 1, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (now() - start) / CALLS;
}

static int compare(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    int rank, size;
    double timer[ROUNDS], bare[ROUNDS], added[ROUNDS];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < ROUNDS; round++) {
        timer[round] = time_timer();
        bare[round] = time_calls(PMPI_Sendrecv, rank, size);
        added[round] = time_calls(MPI_Sendrecv, rank, size) - bare[round];
    }
    double start = now();
    MPI_Finalize();
    double ending = (now() - start) / ROUNDS / CALLS;
    if (rank == 0)
        printf("nanoseconds %.2f %.2f %.2f %.2f\n", median(timer), median(bare), median(added), ending);
    return 0;
}
