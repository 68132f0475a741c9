/* One rank starts a copy of itself, and they exchange a number. */
#include "expect.h"

int main(int argc, char **argv)
{
    MPI_Comm other, both;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    int is_child = other != MPI_COMM_NULL, number = is_child ? 7 : 3;
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Sendrecv_replace(&number, 1, MPI_INT, 0, 0, 0, 0, other, MPI_STATUS_IGNORE);
    EXPECT(number == (is_child ? 3 : 7));
    MPI_Intercomm_merge(other, is_child, &both);
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, both);
    if (!is_child)
        printf("sum %d\n", number);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
