#include "simulated_job.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

enum { STACK_SIZE = 512 << 10, FUTEX_HASH = 78, FUTEX_HASH_SET_SLOTS = 1, FUTEX_SLOTS = 1 << 15 };

static struct rank {
    struct transport transport;
    pthread_t thread;
    pthread_mutex_t lock; /* of messages to this rank */
    sem_t wake;
    double clock, resumed;

    /* The side of a message that came first waits here. */
    const struct rank *sends_to, *receives_from;
    void *bytes;
    size_t size;
} * ranks;

static _Thread_local struct rank *self;
static void (*job_work)(const struct transport *, void *);
static void *job_data;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "simulated job: %s\n", what);
    abort();
}

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void simulated_clock_reset(void)
{
    self->clock = 0;
    self->resumed = cpu_seconds();
}

static void meet(struct rank *sender, struct rank *receiver, void *bytes, size_t size)
{
    self->clock += cpu_seconds() - self->resumed;
    self->bytes = bytes;
    self->size = size;
    pthread_mutex_lock(&receiver->lock);
    bool is_second = self == sender ? receiver->receives_from == sender
                                    : __atomic_load_n(&sender->sends_to, __ATOMIC_RELAXED) == receiver;
    if (self == sender ? !is_second : is_second)
        __atomic_store_n(&sender->sends_to, is_second ? NULL : receiver, __ATOMIC_RELAXED);
    else
        receiver->receives_from = is_second ? NULL : sender;
    pthread_mutex_unlock(&receiver->lock);
    if (is_second) {
        require(sender->size == receiver->size, "the sizes of a send and its receive differ");
        memcpy(receiver->bytes, sender->bytes, size);
        sender->clock = receiver->clock = (sender->clock > receiver->clock ? sender->clock : receiver->clock) +
                                          SIMULATED_LATENCY + (double)size / SIMULATED_BYTES_PER_SECOND;
        sem_post(self == sender ? &receiver->wake : &sender->wake);
    } else {
        sem_wait(&self->wake);
    }
    self->resumed = cpu_seconds();
}

static void send_bytes(const struct transport *transport, int peer, const void *bytes, size_t size)
{
    meet(&ranks[transport->rank], &ranks[peer], (void *)bytes, size);
}

static void receive_bytes(const struct transport *transport, int peer, void *bytes, size_t size)
{
    meet(&ranks[peer], &ranks[transport->rank], bytes, size);
}

static void *run_rank(void *rank)
{
    self = rank;
    simulated_clock_reset();
    job_work(&self->transport, job_data);
    self->clock += cpu_seconds() - self->resumed;
    return NULL;
}

double simulate_job(int size, void (*work)(const struct transport *transport, void *data), void *data)
{
    /* Newer kernels size a process's table of waiting threads by its CPUs, so each wake would search thousands. */
    prctl(FUTEX_HASH, FUTEX_HASH_SET_SLOTS, FUTEX_SLOTS, 0, 0);
    job_work = work;
    job_data = data;
    ranks = calloc((size_t)size, sizeof *ranks);
    require(ranks, "out of memory");
    for (int rank = 0; rank < size; rank++) {
        ranks[rank].transport = (struct transport){rank, size, send_bytes, receive_bytes};
        pthread_mutex_init(&ranks[rank].lock, NULL);
        sem_init(&ranks[rank].wake, 0, 0);
    }
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    for (int rank = 0; rank < size; rank++)
        require(pthread_create(&ranks[rank].thread, &small, run_rank, &ranks[rank]) == 0, "cannot start a thread");
    double seconds = 0;
    for (int rank = 0; rank < size; rank++) {
        pthread_join(ranks[rank].thread, NULL);
        seconds = ranks[rank].clock > seconds ? ranks[rank].clock : seconds;
    }
    pthread_attr_destroy(&small);
    free(ranks);
    return seconds;
}
