/* Jacobi's iteration on a small grid: parallel regions of some ten microseconds, a part of them with a reduction.
 * The argument is the number of steps. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 200, STEPS_PER_CHECK = 10 };

typedef double grid[SIDE + 1][SIDE + 1];

static grid first, even, odd;

void smooth(grid from, grid to)
{
#pragma omp parallel for
    for (int row = 1; row < SIDE; row++)
        for (int column = 1; column < SIDE; column++)
            to[row][column] =
                (from[row - 1][column] + from[row + 1][column] + from[row][column - 1] + from[row][column + 1]) / 4;
}

int count_errors(double decay)
{
    int errors = 0;
#pragma omp parallel for reduction(+ : errors)
    for (int row = 1; row < SIDE; row++)
        for (int column = 1; column < SIDE; column++)
            errors += fabs(even[row][column] - decay * first[row][column]) > 1e-9;
    return errors;
}

int main(int count, char **arguments)
{
    long steps = count == 2 ? strtol(arguments[1], NULL, 10) : 1;
    /* The slowest mode keeps its shape, and shrinks by a known factor in each sweep. */
    for (int row = 1; row < SIDE; row++)
        for (int column = 1; column < SIDE; column++)
            even[row][column] = first[row][column] = sin(M_PI * row / SIDE) * sin(M_PI * column / SIDE);
    for (long step = 1; step <= steps; step++) {
        smooth(even, odd);
        smooth(odd, even);
        if (step % STEPS_PER_CHECK == 0 && count_errors(pow(cos(M_PI / SIDE), 2 * (double)step)) > 0)
            return EXIT_FAILURE;
    }
    printf("%.9f\n", even[SIDE / 2][SIDE / 2]);
}
