// Control flow that skips exit hooks. The argument picks the case.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION extern "C" __attribute__((noinline)) void

static volatile int sink;
static jmp_buf target;

FUNCTION after()
{
    volatile int larger_than_any_skipped_frame[128] = {1};
    sink = larger_than_any_skipped_frame[0];
}

FUNCTION jump()
{
    longjmp(target, 1);
}

FUNCTION middle(void (*inner)())
{
    inner();
    sink = 0;
}

FUNCTION jumps()
{
    for (volatile int i = 0; i < 5; i = i + 1) {
        if (!setjmp(target))
            middle(jump);
        after();
    }
}

struct Cleaner {
    __attribute__((no_instrument_function)) ~Cleaner()
    {
        after();
    }
};

FUNCTION fail()
{
    throw 1;
}

FUNCTION guarded()
{
    Cleaner cleaner;
    middle(fail);
}

FUNCTION throws()
{
    for (int i = 0; i < 5; i++) {
        try {
            guarded();
        } catch (int) {
            after();
        }
    }
}

FUNCTION quit()
{
    pthread_exit(nullptr);
}

extern "C" void *quitter(void *)
{
    middle(quit);
    return nullptr;
}

FUNCTION threads()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, quitter, nullptr);
    pthread_join(thread, nullptr);
    quit();
}

static ucontext_t home, first, second;

FUNCTION yield(ucontext_t *from, ucontext_t *to)
{
    swapcontext(from, to);
    sink = 0;
}

FUNCTION produce()
{
    for (int i = 0; i < 3; i++)
        yield(&first, &home);
    yield(&first, &second);
    after();
}

FUNCTION consume()
{
    after();
}

FUNCTION contexts()
{
    static char heap_like[1 << 16];
    char on_this_stack[1 << 16];
    getcontext(&first);
    getcontext(&second);
    first.uc_stack = {heap_like, 0, sizeof heap_like};
    second.uc_stack = {on_this_stack, 0, sizeof on_this_stack};
    first.uc_link = &home;
    second.uc_link = &first;
    makecontext(&first, produce, 0);
    makecontext(&second, consume, 0);
    for (int i = 0; i < 4; i++) {
        swapcontext(&home, &first);
        after();
    }
}

static volatile sig_atomic_t ticks;

FUNCTION tick(int)
{
    ticks = ticks + 1;
    after();
}

FUNCTION busy()
{
    sink = 1;
}

FUNCTION signals()
{
    signal(SIGALRM, tick);
    itimerval often = {{0, 40}, {0, 40}}, never = {};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (int i = 0; i < 30000; i++)
        busy();
    setitimer(ITIMER_REAL, &never, nullptr);
    printf("%d\n", ticks);
}

FUNCTION descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    sink = depth;
}

FUNCTION children()
{
    pid_t child = fork();
    if (!child) {
        busy();
        exit(0);
    }
    waitpid(child, nullptr, 0);
    if (!(child = vfork()))
        _exit(0);
    waitpid(child, nullptr, 0);
    if (!(child = fork()))
        abort();
    waitpid(child, nullptr, 0);
    FILE *output = popen("./program none && echo from a measured child", "r");
    for (int byte; (byte = fgetc(output)) != EOF;)
        putchar(byte);
    printf("%d %d\n", pclose(output), system("exit 1") >> 8);
    after();
}

__attribute__((constructor)) static void before_main()
{
    after();
}

__attribute__((destructor)) static void after_main()
{
    after();
}

int main(int, char **arguments)
{
    const struct {
        const char *name;
        void (*run)();
    } cases[] = {{"jumps", jumps},       {"throws", throws},   {"threads", threads},
                 {"contexts", contexts}, {"signals", signals}, {"children", children}};
    for (unsigned i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(arguments[1], cases[i].name))
            cases[i].run();
    if (int depth = (int)strtol(arguments[1], nullptr, 10))
        descend(depth);
}
