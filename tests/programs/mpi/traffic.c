/* Known traffic among three ranks. traffic.F90 makes the same calls, and test_mpi_traffic.py lists their bytes. */
#include "expect.h"

#define WORLD MPI_COMM_WORLD
enum { ROOT = 1 };

static int rank, next, previous, out[100], in[100];
static const int counts[] = {1, 2, 3}, offsets[] = {0, 10, 20}, byte_offsets[] = {0, 40, 80};

void blocking(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Datatype strided;
    MPI_Irecv(in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Send(out, 10 + rank, MPI_INT, next, 1, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Type_vector(3, 2, 4, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 2, strided, next, 2, in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);
    MPI_Sendrecv_replace(in, 5, MPI_INT, rank == 2 ? MPI_PROC_NULL : next, 3, rank ? previous : MPI_PROC_NULL, 3, WORLD,
                         &status);
    EXPECT(rank == 0 || status.MPI_SOURCE == previous);

    MPI_Isend(out, 7, MPI_INT, next, 4, WORLD, &request);
    MPI_Recv(in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(status.MPI_TAG == 4 && in[6] == previous + 1);
}

void completions(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    int indices[3], done, flag;
    MPI_Irecv(in, 100, MPI_INT, previous, 1, WORLD, &requests[1]);
    MPI_Ssend(out, 1, MPI_INT, next, 1, WORLD);
    MPI_Waitany(3, requests, indices, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 100, MPI_INT, previous, 2, WORLD, &requests[2]);
    MPI_Ssend(out, 2, MPI_INT, next, 2, WORLD);
    MPI_Waitsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Irecv(in, 100, MPI_INT, previous, 3, WORLD, &requests[1]);
    MPI_Ssend(out, 3, MPI_INT, next, 3, WORLD);
    for (flag = 0; !flag;)
        MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 100, MPI_INT, previous, 4, WORLD, &requests[0]);
    MPI_Ssend(out, 4, MPI_INT, next, 4, WORLD);
    for (flag = 0; !flag;)
        MPI_Testany(3, requests, indices, &flag, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 100, MPI_INT, previous, 5, WORLD, &requests[1]);
    MPI_Ssend(out, 5, MPI_INT, next, 5, WORLD);
    for (done = 0; !done;)
        MPI_Testsome(3, requests, &done, indices, statuses);
    MPI_Irecv(in, 100, MPI_INT, previous, 6, WORLD, &requests[2]);
    MPI_Issend(out, 6, MPI_INT, next, 6, WORLD, &requests[0]);
    for (flag = 0; !flag;)
        MPI_Testall(3, requests, &flag, statuses);
    EXPECT(statuses[2].MPI_TAG == 6);

    MPI_Irecv(in, 100, MPI_INT, previous, 99, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Isend(out, 50, MPI_INT, MPI_PROC_NULL, 7, WORLD, &requests[1]);
    MPI_Irecv(in, 50, MPI_INT, MPI_PROC_NULL, 7, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

void persistent(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in, 100, MPI_INT, previous, 1, WORLD, &requests[0]);
    MPI_Send_init(out, 8, MPI_INT, next, 1, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE); /* inactive */
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* The ranks of this communicator run backwards, and it is freed while a receive is pending. */
void matched(void)
{
    MPI_Comm backwards;
    MPI_Request requests[3];
    MPI_Message message;
    MPI_Comm_split(WORLD, 0, -rank, &backwards);
    MPI_Isend(out, 9, MPI_INT, 2 - previous, 1, backwards, &requests[0]);
    MPI_Isend(out, 11, MPI_INT, 2 - previous, 2, backwards, &requests[1]);
    MPI_Mprobe(MPI_ANY_SOURCE, 1, backwards, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 100, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 2, backwards, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 100, MPI_INT, &message, &requests[2]);
    MPI_Comm_free(&backwards);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    EXPECT(in[10] == next + 1);
}

void collectives(void)
{
    const int own[] = {rank + 1, rank + 1, rank + 1}, two = 2;
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Datatype absolute;
    MPI_Aint address;
    MPI_Barrier(WORLD);
    MPI_Get_address(in, &address);
    MPI_Type_create_hindexed(1, &two, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    in[1] = rank;
    MPI_Bcast(MPI_BOTTOM, 1, absolute, ROOT, WORLD);
    MPI_Type_free(&absolute);
    EXPECT(in[1] == ROOT);
    MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, ROOT, WORLD);
    MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, ROOT, WORLD);
    MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, offsets, MPI_INT, ROOT, WORLD);
    MPI_Scatter(out, 2, MPI_INT, in, 2, MPI_INT, ROOT, WORLD);
    MPI_Scatterv(out, counts, offsets, MPI_INT, in, rank + 1, MPI_INT, ROOT, WORLD);
    MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    EXPECT(in[1] == 6);
    MPI_Allgather(out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    MPI_Alltoallv(out, own, offsets, MPI_INT, in, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoallw(out, own, byte_offsets, types, in, counts, byte_offsets, types, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

/* What MPI_IN_PLACE makes insignificant is nonsense here. */
void in_place(void)
{
    const int pairs[] = {rank + 1, rank + 2, rank + 3};
    in[0] = in[1] = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
    EXPECT(in[0] == 6 && in[1] == 6);
    if (rank == ROOT) {
        MPI_Reduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, ROOT, WORLD);
        EXPECT(in[0] == 10);
        MPI_Gather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 2, MPI_INT, ROOT, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, ROOT, WORLD);
        MPI_Scatter(out, 2, MPI_INT, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, ROOT, WORLD);
        MPI_Scatterv(out, counts, offsets, MPI_INT, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, ROOT, WORLD);
    } else {
        MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, ROOT, WORLD);
        MPI_Gather(out, 2, MPI_INT, in, 77, MPI_DATATYPE_NULL, ROOT, WORLD);
        MPI_Gatherv(out, rank + 1, MPI_INT, in, offsets, offsets, MPI_DATATYPE_NULL, ROOT, WORLD);
        MPI_Scatter(out, 77, MPI_DATATYPE_NULL, in, 2, MPI_INT, ROOT, WORLD);
        MPI_Scatterv(out, offsets, offsets, MPI_DATATYPE_NULL, in, rank + 1, MPI_INT, ROOT, WORLD);
    }
    MPI_Allgather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, offsets, offsets, MPI_DATATYPE_NULL, in, pairs, offsets, MPI_INT, WORLD);
    MPI_Reduce_scatter(MPI_IN_PLACE, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
}

void nonblocking(void)
{
    MPI_Request requests[2];
    MPI_Comm twin;
    MPI_Comm_idup(WORLD, &twin, &requests[0]);
    MPI_Ibcast(in, 3, MPI_INT, ROOT, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    in[4] = rank + 1;
    MPI_Iallreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, twin, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    EXPECT(in[4] == 6);
    MPI_Comm_free(&twin);
}

void neighbors(void)
{
    const int length = 3, periodic = 0;
    MPI_Comm line;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, &length, &periodic, 0, &line);
    MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, line);
    MPI_Ineighbor_allgather(out, 3, MPI_INT, in, 3, MPI_INT, line, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&line);
}

/* Ranks 0 and 1 face rank 2. */
void between_groups(void)
{
    MPI_Comm side, bridge;
    MPI_Comm_split(WORLD, rank / 2, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 5, &bridge);
    if (rank == 2)
        MPI_Send(out, 13, MPI_INT, 1, 1, bridge);
    if (rank == 1)
        MPI_Recv(in, 100, MPI_INT, MPI_ANY_SOURCE, 1, bridge, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 2, MPI_INT, rank == 0 ? MPI_PROC_NULL : rank == 1 ? MPI_ROOT : 1, bridge);
    MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, rank == 2 ? MPI_ROOT : 0, bridge);
    MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, bridge);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&side);
}

void one_sided(void)
{
    MPI_Win window;
    MPI_Request request;
    int *memory;
    MPI_Win_allocate(400, 4, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 4, MPI_INT, next, 0, 4, MPI_INT, window);
    MPI_Put(out, 4, MPI_INT, MPI_PROC_NULL, 0, 4, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(out, 2, MPI_INT, next, 0, 2, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
    MPI_Rget(in, 3, MPI_INT, next, 0, 3, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Fetch_and_op(out, &in[10], MPI_INT, next, 3, MPI_SUM, window);
    MPI_Win_unlock(next, window);
    EXPECT(in[0] == 2 * (rank + 1) && in[10] == rank + 1);
    MPI_Win_free(&window);
}

void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "traffic.data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_File_seek(file, 40 * rank, MPI_SEEK_SET);
    MPI_File_read(file, in, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 40 * rank, in, 6, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(in[5] == rank + 1);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    EXPECT(size == 3);
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    for (int i = 0; i < 100; i++)
        out[i] = rank + 1;
    blocking();
    completions();
    persistent();
    matched();
    collectives();
    in_place();
    nonblocking();
    neighbors();
    between_groups();
    one_sided();
    files();
    MPI_Finalize();
    return 0;
}
