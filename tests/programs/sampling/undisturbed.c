/* What samples must not disturb. Prints each thing that goes wrong. */
#define _GNU_SOURCE
#include "burn.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

#define EXPECT(condition) (void)((condition) || printf("line %d: %s\n", __LINE__, #condition))

static volatile sig_atomic_t received[NSIG];

static void count(int number)
{
    received[number]++;
}

static void *keep_busy(void *unused)
{
    BURN(150);
    return unused;
}

static void sleep_beside_a_busy_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_busy, NULL);
    for (int i = 0; i < 50; i++) {
        BURN(1);
        EXPECT(usleep(1000) == 0);
        EXPECT(poll(NULL, 0, 1) == 0);
    }
    pthread_join(thread, NULL);
}

static void use_own_timer(void)
{
    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    while (received[SIGPROF] < 3)
        BURN(1);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}

static void handle_every_signal(void)
{
    EXPECT(signal(SIGURG, SIG_IGN) == SIG_DFL);
    for (int number = 1; number < NSIG; number++) {
        received[number] = 0;
        signal(number, count);
    }
    BURN(40);
    raise(SIGURG);
    for (int number = 1; number < NSIG; number++)
        EXPECT(received[number] == (number == SIGURG));
    EXPECT(signal(SIGURG, SIG_DFL) == count);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

static void wait_for_any_signal(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    BURN(30);
    struct signalfd_siginfo info;
    EXPECT(read(signalfd(-1, &all, SFD_NONBLOCK), &info, sizeof info) < 0);
    int number;
    raise(SIGRTMAX);
    EXPECT(sigwait(&all, &number) == 0 && number == SIGRTMAX);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void let_signals_in_while_waiting(sighandler_t on_urgent_data)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    signal(SIGURG, on_urgent_data);
    struct timespec moment = {0, 1000000};
    BURN(20);
    EXPECT(ppoll(NULL, 0, &moment, &before) == 0);
    BURN(20);
    EXPECT(pselect(0, NULL, NULL, NULL, &moment, &before) == 0);
    BURN(20);
    EXPECT(epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 1, &before) == 0);
    BURN(20);
    received[SIGALRM] = received[SIGURG] = 0;
    signal(SIGALRM, count);
    ualarm(20000, 0);
    sigsuspend(&before);
    EXPECT(received[SIGALRM] == 1);
    if (on_urgent_data == count) {
        kill(getpid(), SIGURG);
        EXPECT(ppoll(NULL, 0, &moment, &before) < 0 && received[SIGURG] == 1);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Of the least size that the kernel takes, above a page that may not be touched. */
static void have_a_small_signal_stack(void)
{
    enum { PAGE = 4096, SIZE = 2048 };
    static _Alignas(PAGE) char memory[2 * PAGE];
    mprotect(memory, PAGE, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = memory + PAGE, .ss_size = SIZE}, NULL);
    BURN(30);
}

__attribute__((noinline)) void afterwards(void)
{
    BURN(60);
}

int main(void)
{
    sleep_beside_a_busy_thread();
    use_own_timer();
    handle_every_signal();
    wait_for_any_signal();
    let_signals_in_while_waiting(SIG_DFL);
    let_signals_in_while_waiting(count);
    have_a_small_signal_stack();
    afterwards();
    puts("done");
    return 0;
}
