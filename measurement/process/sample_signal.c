#include "process/sample_signal.h"

#include "process/originals.h"
#include "sampling.h"
#include "shared.h"
#include "signal_mask.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool (*is_sample)(const siginfo_t *);
static void (*take_sample)(const siginfo_t *, ucontext_t *);
static pid_t borrower;
static struct sigaction programs; /* under the lock, with signals held */
static struct lock lock;

static void pass_on(siginfo_t *info, ucontext_t *context)
{
    bool is_borrower = getpid() == borrower;
    if (is_borrower)
        lock_take(&lock);
    struct sigaction action = programs;
    if (action.sa_flags & SA_RESETHAND)
        programs.sa_handler = SIG_DFL;
    if (is_borrower)
        lock_release(&lock);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return;
    signals_restore(*(signal_mask *)&context->uc_sigmask | *(signal_mask *)&action.sa_mask |
                    (action.sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(SAMPLE_SIGNAL)));
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SAMPLE_SIGNAL, info, context);
    else
        action.sa_handler(SAMPLE_SIGNAL);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (!is_sample(info)) {
        pass_on(info, context);
        return;
    }
    int error = errno;
    take_sample(info, context);
    errno = error;
}

/* Cancellation is held back too, which sigfillset would leave out. */
static void install(void)
{
    bool interrupts =
        programs.sa_handler != SIG_DFL && programs.sa_handler != SIG_IGN && !(programs.sa_flags & SA_RESTART);
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | (interrupts ? 0 : SA_RESTART)};
    *(signal_mask *)&ours.sa_mask = ~FAULT_SIGNALS;
    ORIGINAL(sigaction)(SAMPLE_SIGNAL, &ours, NULL);
}

void instr_sample_signal_borrow(bool (*is_ours)(const siginfo_t *), void (*handler)(const siginfo_t *, ucontext_t *))
{
    is_sample = is_ours;
    take_sample = handler;
    ORIGINAL(sigaction)(SAMPLE_SIGNAL, NULL, &programs);
    install();
    publish(borrower, getpid());
}

bool signal_is_borrowed(int number)
{
    return number == SAMPLE_SIGNAL && acquire(borrower);
}

int borrowed_signal_action(const struct sigaction *action, struct sigaction *before)
{
    struct sigaction old;
    /* A child has no samples, and after vfork it must leave our memory alone. */
    if (getpid() != borrower) {
        int result = ORIGINAL(sigaction)(SAMPLE_SIGNAL, action, &old);
        if (result == 0 && before)
            *before = old.sa_sigaction == on_signal ? programs : old;
        return result;
    }
    signal_mask mask = signals_hold(~FAULT_SIGNALS);
    lock_take(&lock);
    old = programs;
    if (action) {
        programs = *action;
        install();
    }
    lock_release(&lock);
    signals_restore(mask);
    if (before)
        *before = old;
    return 0;
}

sighandler_t borrowed_signal_handler(sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, before;
    return borrowed_signal_action(&action, &before) == 0 ? before.sa_handler : SIG_ERR;
}

/* A thread that holds all signals back, and then waits for any, must not be handed a sample. */

INSTR_EXPORT int sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t own;
    info = info ? info : &own;
    for (;;) {
        int number = ORIGINAL(sigtimedwait)(signals, info, timeout);
        if (!signal_is_borrowed(number) || !is_sample(info))
            return number;
        take_sample(info, NULL);
    }
}

INSTR_EXPORT int sigwaitinfo(const sigset_t *signals, siginfo_t *info)
{
    return sigtimedwait(signals, info, NULL);
}

INSTR_EXPORT int sigwait(const sigset_t *signals, int *number)
{
    if (!signal_is_borrowed(SAMPLE_SIGNAL) || !sigismember(signals, SAMPLE_SIGNAL))
        return ORIGINAL(sigwait)(signals, number);
    int result;
    do
        result = sigtimedwait(signals, NULL, NULL);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return errno;
    *number = result;
    return 0;
}

/* What is read from one cannot be sifted. SIGSTKFLT is never sent, so a set that has it was made by sigfillset. */
INSTR_EXPORT int signalfd(int file, const sigset_t *signals, int flags)
{
    sigset_t sifted = *signals;
    if (signal_is_borrowed(SAMPLE_SIGNAL) && sigismember(signals, SIGSTKFLT))
        sigdelset(&sifted, SAMPLE_SIGNAL);
    return ORIGINAL(signalfd)(file, &sifted, flags);
}
