/* One call site, reached in turns at 300 depths of the stack, which is more than a thread keeps track of at once. At
 * depth d it sends 300 d bytes to itself, with the tag 100 d. */
#include <mpi.h>

enum { DEPTHS = 300, ROUNDS = 3 };

static char out[DEPTHS * DEPTHS], in[DEPTHS * DEPTHS];

void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    MPI_Sendrecv(out, DEPTHS * depth, MPI_BYTE, 0, 100 * depth, in, sizeof in, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    if (depth < DEPTHS)
        descend(depth + 1);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    for (int round = 0; round < ROUNDS; round++)
        descend(1);
    MPI_Finalize();
}
