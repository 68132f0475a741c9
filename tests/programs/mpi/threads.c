/* On two ranks, four threads each exchange messages of their own size, on communicators that they make at once. */
#include "expect.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 4, ROUNDS = 20, BATCH = 25 };
static int rank;
static MPI_Comm parents[THREADS];

void *exchange(void *parent)
{
    int length = (int)((MPI_Comm *)parent - parents) + 1, out[THREADS] = {length}, in[BATCH][THREADS];
    MPI_Comm comm;
    MPI_Comm_dup(*(MPI_Comm *)parent, &comm);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2 * BATCH];
        for (int i = 0; i < BATCH; i++) {
            MPI_Irecv(in[i], THREADS, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[2 * i]);
            MPI_Isend(out, length, MPI_INT, !rank, i, comm, &requests[2 * i + 1]);
        }
        for (int done = 0; MPI_Testall(2 * BATCH, requests, &done, MPI_STATUSES_IGNORE), !done;)
            sched_yield();
        EXPECT(in[BATCH - 1][0] == length);
    }
    MPI_Comm_free(&comm);
    return NULL;
}

int main(int argc, char **argv)
{
    int level;
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    EXPECT(level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, exchange, &parents[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
