/* Rank 0 frees a communicator, and makes another, while a second thread is blocked in an exchange on it. */
#include "expect.h"

#include <pthread.h>

enum { HAS_BEGUN, ANSWER };
static MPI_Comm doomed;

static void *exchange(void *unused)
{
    int out = 1, in[2];
    MPI_Sendrecv(&out, 1, MPI_INT, 1, HAS_BEGUN, in, 2, MPI_INT, 1, ANSWER, doomed, MPI_STATUS_IGNORE);
    return unused;
}

int main(int argc, char **argv)
{
    int level, rank, numbers[2] = {0};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    EXPECT(level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &doomed);
    if (rank == 0) {
        pthread_t thread;
        MPI_Comm copy = doomed, other;
        pthread_create(&thread, NULL, exchange, NULL);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Comm_free(&copy);
        MPI_Comm_dup(MPI_COMM_SELF, &other);
        MPI_Barrier(MPI_COMM_WORLD);
        pthread_join(thread, NULL);
    } else {
        MPI_Recv(numbers, 1, MPI_INT, 0, HAS_BEGUN, doomed, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Send(numbers, 2, MPI_INT, 0, ANSWER, doomed);
        MPI_Comm_free(&doomed);
    }
    return MPI_Finalize();
}
