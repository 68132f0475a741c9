/* Heat spreading through a plate: each MPI rank has a strip of rows, which its OpenMP threads share. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 600, COLUMNS = 1000, STEPS = 300 };

/* The first and the last row belong to the neighbours. */
typedef double strip[ROWS + 2][COLUMNS];

void exchange_edges(strip plate, int rank, int ranks)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(plate[1], COLUMNS, MPI_DOUBLE, above, 0, plate[ROWS + 1], COLUMNS, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(plate[ROWS], COLUMNS, MPI_DOUBLE, below, 1, plate[0], COLUMNS, MPI_DOUBLE, above, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

void diffuse(strip from, strip to)
{
#pragma omp parallel for
    for (int row = 1; row <= ROWS; row++)
        for (int column = 1; column < COLUMNS - 1; column++)
            to[row][column] =
                (from[row - 1][column] + from[row + 1][column] + from[row][column - 1] + from[row][column + 1]) / 4;
}

double total_heat(strip plate)
{
    double heat = 0;
#pragma omp parallel for reduction(+ : heat)
    for (int row = 1; row <= ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            heat += plate[row][column];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return heat;
}

int main(int count, char **arguments)
{
    static strip plates[2];
    int provided, rank, ranks;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* The left edge is held at 100 degrees. */
    for (int row = 0; row < ROWS + 2; row++)
        plates[0][row][0] = plates[1][row][0] = 100;

    for (int step = 1; step <= STEPS; step++) {
        exchange_edges(plates[step % 2], rank, ranks);
        diffuse(plates[step % 2], plates[1 - step % 2]);
        if (step % 100 == 0) {
            double heat = total_heat(plates[1 - step % 2]);
            if (rank == 0)
                printf("step %d: total heat %.0f\n", step, heat);
        }
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
