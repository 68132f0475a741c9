#include "process/sample_signal.h"

#include "process/originals.h"
#include "sampling.h"
#include "shared.h"
#include "signal_mask.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What taking a sample needs below the kernel's own frame. */
enum { ROOM_TO_SAMPLE = 4 << 10 };

static bool (*is_sample)(const siginfo_t *);
static void (*take_sample)(const siginfo_t *, ucontext_t *);
static pid_t borrower;
static struct sigaction programs; /* under the lock, with signals held */
static struct lock lock;
static bool has_small_signal_stack;

static bool is_handler(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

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
    if (!is_handler(action.sa_handler))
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
    bool interrupts = is_handler(programs.sa_handler) && !(programs.sa_flags & SA_RESTART);
    int stack = peek(has_small_signal_stack) ? programs.sa_flags & SA_ONSTACK : SA_ONSTACK;
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | stack | (interrupts ? 0 : SA_RESTART)};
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

/* The kernel accepts signal stacks that no handler fits on, which is harmless for as long as no signal comes. */
INSTR_EXPORT int sigaltstack(const stack_t *stack, stack_t *before)
{
    if (stack && !(stack->ss_flags & SS_DISABLE) &&
        stack->ss_size < (size_t)sysconf(_SC_MINSIGSTKSZ) + ROOM_TO_SAMPLE) {
        publish(has_small_signal_stack, true);
        if (getpid() == acquire(borrower)) {
            signal_mask mask = signals_hold(~FAULT_SIGNALS);
            lock_take(&lock);
            install();
            lock_release(&lock);
            signals_restore(mask);
        }
    }
    return ORIGINAL(sigaltstack)(stack, before);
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

/* What is read from one cannot be sifted. */
INSTR_EXPORT int signalfd(int file, const sigset_t *signals, int flags)
{
    sigset_t sifted = *signals;
    if (signal_is_borrowed(SAMPLE_SIGNAL) && sigismember(signals, SIGN_OF_ALL_SIGNALS))
        sigdelset(&sifted, SAMPLE_SIGNAL);
    return ORIGINAL(signalfd)(file, &sifted, flags);
}

/* The sample is dropped; a signal of the program's own is put back. */
static void drop_held_sample(void)
{
    int error = errno;
    signal_mask signals = SIGNAL_BIT(SAMPLE_SIGNAL);
    siginfo_t info;
    if (syscall(SYS_rt_sigtimedwait, &signals, &info, &(struct timespec){0}, sizeof signals) == SAMPLE_SIGNAL) {
        if (is_sample(&info))
            take_sample(&info, NULL);
        else
            syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SAMPLE_SIGNAL, &info);
    }
    errno = error;
}

/* A wait that lets signals in would be ended at once by a sample that was held back until then. */
static const sigset_t *without_samples(const sigset_t *held, sigset_t *copy)
{
    if (!held || !signal_is_borrowed(SAMPLE_SIGNAL) || sigismember(held, SAMPLE_SIGNAL) || getpid() != borrower)
        return held;
    struct sigaction action = {0};
    borrowed_signal_action(NULL, &action);
    if (is_handler(action.sa_handler)) {
        drop_held_sample();
        return held;
    }
    *copy = *held;
    sigaddset(copy, SAMPLE_SIGNAL);
    return copy;
}

#define SIFTED(held) without_samples(held, &(sigset_t){0})

STAND_IN(int, sigsuspend, (const sigset_t *held))
{
    return THEIRS(sigsuspend)(SIFTED(held));
}

STAND_IN(int, pselect,
         (int count, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *timeout,
          const sigset_t *held))
{
    return THEIRS(pselect)(count, reads, writes, errors, timeout, SIFTED(held));
}

STAND_IN(int, ppoll, (struct pollfd * files, nfds_t count, const struct timespec *timeout, const sigset_t *held))
{
    return THEIRS(ppoll)(files, count, timeout, SIFTED(held));
}

STAND_IN(int, __ppoll_chk,
         (struct pollfd * files, nfds_t count, const struct timespec *timeout, const sigset_t *held, size_t size))
{
    return THEIRS(__ppoll_chk)(files, count, timeout, SIFTED(held), size);
}

STAND_IN(int, epoll_pwait, (int file, struct epoll_event *events, int count, int timeout, const sigset_t *held))
{
    return THEIRS(epoll_pwait)(file, events, count, timeout, SIFTED(held));
}

STAND_IN(int, epoll_pwait2,
         (int file, struct epoll_event *events, int count, const struct timespec *timeout, const sigset_t *held))
{
    return THEIRS(epoll_pwait2)(file, events, count, timeout, SIFTED(held));
}
