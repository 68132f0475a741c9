/* SIGURG is held on both threads, and comes before anyone waits for it. */
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void *send_it(void *unused)
{
    kill(getpid(), SIGURG);
    BURN(30);
    return unused;
}

int main(void)
{
    sigset_t urgent;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    pthread_sigmask(SIG_BLOCK, &urgent, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, send_it, NULL);
    pthread_join(thread, NULL);
    puts(sigtimedwait(&urgent, NULL, &(struct timespec){.tv_sec = 1}) == SIGURG ? "received" : "lost");
    return 0;
}
