/* many polls|requests|communicators COUNT REPEATS, on one rank. Prints the peak memory and time of each repeat. */
#include "expect.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

void polls(int count)
{
    int in, out = 1, flag;
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < count; i += 2) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void requests(int count)
{
    static MPI_Request *open;
    static int *in;
    open = open ? open : malloc(count * sizeof *open);
    in = in ? in : malloc(count * sizeof *in);
    for (int i = 0; i < count; i += 2) {
        MPI_Irecv(&in[i], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &open[i]);
        MPI_Isend(in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &open[i + 1]);
    }
    for (int i = 0; i < count; i += 2)
        MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 0; i < count / 2; i++)
        MPI_Wait(&open[i], MPI_STATUS_IGNORE);
    MPI_Waitall(count - count / 2, &open[count / 2], MPI_STATUSES_IGNORE);
    EXPECT(in[count - 2] == count - 2);
}

void communicators(int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Comm comm;
        if (i % 2)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        else
            MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm);
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    void (*job)(int) = strcmp(argv[1], "polls") == 0      ? polls
                       : strcmp(argv[1], "requests") == 0 ? requests
                                                          : communicators;
    for (int repeat = atoi(argv[3]); repeat > 0; repeat--) {
        struct rusage usage;
        double start = MPI_Wtime();
        job(atoi(argv[2]));
        getrusage(RUSAGE_SELF, &usage);
        printf("%ld KiB %f s\n", usage.ru_maxrss, MPI_Wtime() - start);
    }
    return MPI_Finalize();
}
