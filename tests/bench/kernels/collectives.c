/* The largest eigenvalue of matrices whose rows are spread over the ranks, by power iteration: a gather and a reduction
 * every few microseconds. The argument is the number of matrices. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ORDER = 120, ITERATIONS = 50 };

static double matrix[ORDER][ORDER], vector[ORDER], part[ORDER];

/* Each row holds the same positive numbers, so their sum is the eigenvalue. */
void fill(int first, int rows, double scale)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < ORDER; column++)
            matrix[row][column] = scale * (1 + (first + row + column) % ORDER);
    for (int i = 0; i < ORDER; i++)
        vector[i] = i % 7;
}

double multiply(int rows)
{
    double square = 0;
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int column = 0; column < ORDER; column++)
            sum += matrix[row][column] * vector[column];
        part[row] = sum;
        square += sum * sum;
    }
    return square;
}

double iterate(int rows)
{
    double square = multiply(rows);
    MPI_Allreduce(MPI_IN_PLACE, &square, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double length = sqrt(square);
    for (int row = 0; row < rows; row++)
        part[row] /= length;
    MPI_Allgather(part, rows, MPI_DOUBLE, vector, rows, MPI_DOUBLE, MPI_COMM_WORLD);
    return length;
}

int main(int count, char **arguments)
{
    int rank, size;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long matrices = count == 2 ? strtol(arguments[1], NULL, 10) : 1;
    double total = 0;
    for (long number = 1; number <= matrices; number++) {
        double scale = rank == 0 ? 1 / (double)number : 0, eigenvalue = 0;
        MPI_Bcast(&scale, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        fill(rank * ORDER / size, ORDER / size, scale);
        for (int i = 0; i < ITERATIONS; i++)
            eigenvalue = iterate(ORDER / size);
        if (fabs(eigenvalue - scale * ORDER * (ORDER + 1) / 2) > 1e-6)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        total += eigenvalue;
    }
    if (rank == 0)
        printf("%.6f\n", total);
    return MPI_Finalize();
}
