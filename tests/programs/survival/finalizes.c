/* With LIBRARY, a library whose destructor ends MPI if nobody has. Without, a program that does so only on rank 0. */
#include <mpi.h>

#ifdef LIBRARY
int own_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

__attribute__((destructor)) static void end_mpi(void)
{
    int has_ended;
    MPI_Finalized(&has_ended);
    if (!has_ended)
        MPI_Finalize();
}
#else
int own_rank(void);

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    if (own_rank() == 0)
        MPI_Finalize();
}
#endif
