/* 3,000 page faults in one function and 1,000 in another. */
#include <sys/mman.h>

enum { PAGE = 4096 };

#define TOUCH(pages)                                                                                           \
    volatile char *memory = mmap(0, (pages)*PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \
    madvise((void *)memory, (pages)*PAGE, MADV_NOHUGEPAGE);                                                    \
    for (int page = 0; page < (pages); page++)                                                                 \
    memory[page * PAGE] = 1

__attribute__((noinline)) void many(void)
{
    TOUCH(3000);
}

__attribute__((noinline)) void few(void)
{
    TOUCH(1000);
}

int main(void)
{
    many();
    few();
    return 0;
}
