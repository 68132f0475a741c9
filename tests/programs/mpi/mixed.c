/* Requests and communicators that one language makes and the other uses, on two ranks. mixed.f90 is the other half. */
#include "expect.h"

void post_with_mpi(MPI_Fint *comm, int *peer, MPI_Fint *request);
void wait_with_f08(MPI_Fint *request);
void pause_in_fortran(void);

int main(int argc, char **argv)
{
    int rank, out[5] = {0}, in[5];
    MPI_Comm comm;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Fint fortran_comm = MPI_Comm_c2f(comm), fortran_request;
    int peer = !rank;

    post_with_mpi(&fortran_comm, &peer, &fortran_request);
    MPI_Send(out, 3, MPI_INT, peer, 0, comm);
    request = MPI_Request_f2c(fortran_request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Irecv(in, 5, MPI_INT, peer, 0, comm, &request);
    MPI_Send(out, 5, MPI_INT, peer, 0, comm);
    fortran_request = MPI_Request_c2f(request);
    wait_with_f08(&fortran_request);

    MPI_Pcontrol(0);
    MPI_Allreduce(out, in, 5, MPI_INT, MPI_SUM, comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Pcontrol(1);
    MPI_Bcast(out, 1, MPI_INT, 0, comm);
    pause_in_fortran();
    return MPI_Finalize();
}
