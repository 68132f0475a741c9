/* The calls that MPI 4 added, on two ranks. Prints the name of each part that the library has. */
#include "expect.h"

static int rank, out[12], in[12];

#if MPI_VERSION >= 4
void large_counts(void)
{
    MPI_Count counts[] = {1, 2};
    MPI_Aint offsets[] = {0, 1};
    MPI_Sendrecv_c(out, 3, MPI_INT, !rank, 0, in, 12, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, counts, offsets, MPI_INT, MPI_COMM_WORLD);
}
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
void version_4(void)
{
    MPI_Request request, pair[2];
    MPI_Isendrecv(out, 5, MPI_INT, !rank, 1, in, 5, MPI_INT, !rank, 1, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&request);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&request);

    MPI_Psend_init(out, 3, 4, MPI_INT, !rank, 2, MPI_COMM_WORLD, MPI_INFO_NULL, &pair[0]);
    MPI_Precv_init(in, 3, 4, MPI_INT, !rank, 2, MPI_COMM_WORLD, MPI_INFO_NULL, &pair[1]);
    MPI_Startall(2, pair);
    MPI_Pready_range(0, 2, pair[0]);
    for (int i = 0, index; i < 2; i++)
        MPI_Waitany(2, pair, &index, MPI_STATUS_IGNORE);
    MPI_Request_free(&pair[0]);
    MPI_Request_free(&pair[1]);
}

void session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int one = 1, sum;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "instr-test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
    EXPECT(sum == 2);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}
#endif

#define RUN(part) (part(), puts(#part))

int main(int argc, char **argv)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    if (argc > 1)
        return RUN(session) < 0;
#endif
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#if MPI_VERSION >= 4
    RUN(large_counts);
#endif
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    RUN(version_4);
#endif
    return MPI_Finalize();
}
