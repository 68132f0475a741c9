/* Zooms into the Mandelbrot set on several ranks, and prints a checksum of the frames. It has a real flaw, which
 * doc/tutorial.md finds and repairs.
 *
 *     mpicc -O2 -g mandelbrot.c -o mandelbrot && mpirun -n 2 ./mandelbrot [FRAMES]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 640, HEIGHT = 480, LIMIT = 500 };

static int rank, ranks;
static int steps[HEIGHT][WIDTH];

static int owner_of(int row)
{
    return row * ranks / HEIGHT;
}

static int steps_to_escape(double real, double imaginary)
{
    int step = 0;
    for (double x = 0, y = 0; step < LIMIT && x * x + y * y < 4; step++) {
        double next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    return step;
}

static void render(double pixel_size)
{
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; owner_of(row) == rank && column < WIDTH; column++)
            steps[row][column] =
                steps_to_escape(-0.35 + (column - WIDTH / 2.0) * pixel_size, 0.7 + (row - HEIGHT / 2.0) * pixel_size);
}

/* How many pixels of the whole frame took each number of steps. */
static void count_steps(long counts[LIMIT + 1])
{
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; owner_of(row) == rank && column < WIDTH; column++)
            counts[steps[row][column]]++;
    MPI_Allreduce(MPI_IN_PLACE, counts, LIMIT + 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

/* Spreads the shades evenly over the pixels, and gives the sum of this rank's. */
static long shade(long counts[LIMIT + 1])
{
    long sum = 0;
    for (int step = 1; step <= LIMIT; step++)
        counts[step] += counts[step - 1];
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; owner_of(row) == rank && column < WIDTH; column++)
            sum += 255 * counts[steps[row][column]] / (WIDTH * HEIGHT);
    return sum;
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int frames = count > 1 ? atoi(arguments[1]) : 12;
    long own = 0, checksum = 0;
    double pixel_size = 0.002;
    for (int frame = 0; frame < frames; frame++, pixel_size *= 0.97) {
        long counts[LIMIT + 1] = {0};
        render(pixel_size);
        count_steps(counts);
        own += shade(counts);
    }
    MPI_Reduce(&own, &checksum, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d frames, checksum %ld\n", frames, checksum);
    MPI_Finalize();
    return 0;
}
