/* Four threads with small stacks take 1000 steps each, and then end the process as the argument says. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, STACK_SIZE = 32 << 10 };

static volatile int sink, *volatile nowhere;
static pthread_barrier_t all_done;
static const char *how;

void step(void)
{
    sink++;
}

void *run(void *is_first)
{
    for (int i = 0; i < 1000; i++)
        step();
    pthread_barrier_wait(&all_done);
    if (!strcmp(how, "all-fault"))
        *nowhere = 1;
    if (!strcmp(how, "all-exit") || is_first)
        exit(3);
    pause();
    return NULL;
}

/* As Open MPI's does. */
static void pass_on(int number)
{
    raise(number);
}

int main(int count, char **arguments)
{
    how = arguments[count - 1];
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESETHAND}, NULL);
    pthread_barrier_init(&all_done, NULL, THREADS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, &attributes, run, i ? NULL : &thread);
    pause();
}
