/* A plain library that starts MPI in its constructor and ends it in its destructor, and with -DPROGRAM its user. */
#include <mpi.h>

int ranks(void);

#ifdef PROGRAM
int main(void)
{
    int one = 1, sum;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return sum != ranks();
}
#else
static int size;

__attribute__((constructor)) static void begin(void)
{
    MPI_Init(0, 0);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
}

__attribute__((destructor)) static void end(void)
{
    MPI_Finalize();
}

int ranks(void)
{
    return size;
}
#endif
