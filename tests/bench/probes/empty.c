/* Does nothing, or with -DWITH_MPI starts and ends MPI. With an argument, says when it got that far. */
#include "probe.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

int main(int count, char **arguments)
{
    (void)arguments;
#ifdef WITH_MPI
    MPI_Init(&count, &arguments);
#endif
    if (count > 1)
        print_figure("reached", nanoseconds(CLOCK_MONOTONIC));
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
