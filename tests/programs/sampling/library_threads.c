/* A library with a thread that starts before the core does, and one that starts later with every signal held. */
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static pthread_t early;
static _Atomic int may_work;

static void *early_work(void *unused)
{
    while (!may_work)
        usleep(1000);
    BURN(120);
    return unused;
}

static void *late_work(void *unused)
{
    BURN(120);
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_create(&early, NULL, early_work, NULL);
}

/* The program is nothing but this library. */
int main(void)
{
    pthread_t late;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    may_work = 1;
    pthread_create(&late, NULL, late_work, NULL);
    pthread_join(early, NULL);
    return pthread_join(late, NULL);
}
