#include "process/own_stack.h"

#include "process/originals.h"

#include <sys/mman.h>
#include <ucontext.h>

/* The reader of debug information keeps large tables on the stack. */
enum { ROOM = 8 << 20 };

void run_on_stack(void (*work)(void *data), void *data, void *memory, size_t size)
{
    struct {
        ucontext_t caller, worker;
    } *contexts = memory;
    getcontext(&contexts->worker);
    contexts->worker.uc_stack = (stack_t){.ss_sp = contexts + 1, .ss_size = size - sizeof *contexts};
    contexts->worker.uc_link = &contexts->caller;
    /* glibc passes whole registers, not only the ints that POSIX asks for. */
    makecontext(&contexts->worker, (void (*)(void))work, 1, data);
    ORIGINAL(swapcontext)(&contexts->caller, &contexts->worker);
}

void run_with_room(void (*work)(void *data), void *data)
{
    void *stack = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        work(data);
        return;
    }
    run_on_stack(work, data, stack, ROOM);
    munmap(stack, ROOM);
}
