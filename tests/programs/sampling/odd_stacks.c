/* Stacks that are hard to walk: a very deep one, and code without unwinding tables whose frame pointer leads nowhere.
 */
#include "burn.h"

#include <string.h>
#include <sys/mman.h>

__attribute__((noinline)) void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        BURN(50);
}

int main(void)
{
    descend(1000);
    /* push rbp; mov rbp, rsi; again: dec rdi; jnz again; pop rbp; ret */
    static const char spin[] = "\x55\x48\x89\xf5\x48\xff\xcf\x75\xfb\x5d\xc3";
    char *code = mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, spin, sizeof spin);
    mprotect(code + 4096, 4096, PROT_NONE);
    for (long end = cpu_microseconds() + 50000; cpu_microseconds() < end;)
        ((void (*)(long, char *))code)(1000000, code + 4096);
    return 0;
}
