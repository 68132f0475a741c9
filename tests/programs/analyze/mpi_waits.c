/* Two ranks, and one phase for each of MPI's wait states. */
#define _GNU_SOURCE
#include "planted.h"

#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, value, result;

UNSEEN void delay(int late_rank)
{
    MPI_Barrier(WORLD);
    nap(rank == late_rank ? DELAY : 0);
}

PHASE late_sender(void)
{
    MPI_Request request;
    if (rank) {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        TIMED(1, MPI_Wait(&request, MPI_STATUS_IGNORE));
    } else {
        TIMED(0, MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD));
    }
}

PHASE wrong_order(void)
{
    MPI_Request request;
    if (rank) {
        TIMED(1, MPI_Recv(&value, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE));
        MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Isend(&value, 1, MPI_INT, 1, 1, WORLD, &request);
        nap(DELAY);
        TIMED(0, MPI_Send(&value, 1, MPI_INT, 1, 2, WORLD));
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

PHASE late_receiver(void)
{
    MPI_Request request;
    if (rank) {
        TIMED(1, MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    } else {
        MPI_Ssend_init(&value, 1, MPI_INT, 1, 0, WORLD, &request);
        MPI_Start(&request);
        TIMED(0, MPI_Wait(&request, MPI_STATUS_IGNORE));
        MPI_Request_free(&request);
    }
}

UNSEEN void hold_up(int signal)
{
    (void)signal;
    nap(2 * DELAY - DELAY / 4);
}

/* Rank 1 comes first and is then held up inside the call, so that it also leaves last. */
UNSEEN void hold_up_soon(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR2, ._sigev_un._tid = gettid()};
    if (!rank)
        return;
    signal(SIGUSR2, hold_up);
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = DELAY / 4 * 1000000L}, NULL);
}

PHASE barrier(void)
{
    hold_up_soon();
    TIMED(rank, MPI_Barrier(WORLD));
}

PHASE allreduce(void)
{
    hold_up_soon();
    TIMED(rank, MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD));
}

PHASE broadcast(MPI_Comm inter)
{
    TIMED(rank, MPI_Bcast(&value, 1, MPI_INT, rank ? 0 : MPI_ROOT, inter));
}

PHASE reduce(MPI_Comm reversed)
{
    TIMED(rank, MPI_Reduce(&value, &result, 1, MPI_INT, MPI_SUM, 0, reversed));
}

PHASE scan(void)
{
    TIMED(rank, MPI_Scan(&value, &result, 1, MPI_INT, MPI_SUM, WORLD));
}

PHASE overlapped(void)
{
    MPI_Request request;
    double start = now();
    MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    record(__func__, rank, start);
}

int main(void)
{
    MPI_Comm alone, inter, reversed;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_split(WORLD, rank, 0, &alone);
    MPI_Intercomm_create(alone, 0, WORLD, 1 - rank, 9, &inter);
    delay(0);
    late_sender();
    delay(-1);
    wrong_order();
    delay(1);
    late_receiver();
    delay(0);
    barrier();
    delay(0);
    allreduce();
    delay(0);
    broadcast(inter);
    delay(0);
    reduce(reversed);
    delay(0);
    scan();
    delay(0);
    overlapped();
    write_records(rank);
    return MPI_Finalize();
}
