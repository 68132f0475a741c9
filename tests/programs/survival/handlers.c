/* A program with signal handlers of its own. What it prints must not depend on being measured. */
#define _GNU_SOURCE
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static sigjmp_buf recovery;
static volatile sig_atomic_t calls;
static void *volatile faulty_address;

void count(int number)
{
    calls += number > 0;
}

void recover(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    faulty_address = info->si_addr;
    siglongjmp(recovery, 1);
}

void leave(int number)
{
    exit(number);
}

void describe(const char *when, int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("%s: %s, flags %x\n", when,
           action.sa_handler == SIG_DFL   ? "default"
           : action.sa_handler == SIG_IGN ? "ignored"
           : action.sa_handler == count   ? "count"
                                          : "other",
           action.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESTART));
}

void probe(void)
{
    *(volatile int *)16 = 1;
}

void after(void)
{
    calls++;
}

int main(int argument_count, char **arguments)
{
    describe("at the start", SIGTERM);
    printf("was default: %d\n", signal(SIGTERM, count) == SIG_DFL);
    describe("handled", SIGTERM);
    raise(SIGTERM);
    raise(SIGTERM);
    printf("calls: %d\n", calls);

    sigset_t held, none;
    sigemptyset(&none);
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESETHAND}, NULL);
    sigprocmask(SIG_BLOCK, &held, NULL);
    raise(SIGINT);
    sigsuspend(&none);
    printf("calls after sigsuspend: %d\n", calls);
    describe("after its one use", SIGINT);

    signal(SIGHUP, SIG_IGN);
    fflush(stdout);
    printf("child ignores too: %d\n", system("kill -HUP $$") == 0);

    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, NULL);
    for (volatile int i = 0; i < 3; i++)
        if (!sigsetjmp(recovery, 1))
            probe();
    printf("fault at %p\n", faulty_address);
    execl("/no/such/program", "program", (char *)NULL);
    printf("exec: %s\n", strerror(errno));
    after();
    if (argument_count > 1) {
        signal(atoi(arguments[1]), leave);
        raise(atoi(arguments[1]));
    }
}
