/* Takes as many steps as each line of its input says, and then answers. On "paths" it makes 2^16 call paths. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <time.h>

static volatile long sink;

void step(void)
{
    sink++;
}

void right(int depth);

void left(int depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
    sink++;
}

void right(int depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
    sink++;
}

int read_line(char *line)
{
    return fgets(line, 32, stdin) != NULL;
}

int main(void)
{
    for (char line[32]; read_line(line); fflush(stdout)) {
        for (int i = atoi(line); i > 0; i--)
            step();
        if (*line == 'p')
            left(15);
        if (*line == 's')
            printf("slept %d, single-threaded %d, ", nanosleep(&(struct timespec){0, 400000000}, NULL) == 0,
                   __libc_single_threaded);
        printf("%ld\n", sink);
    }
}
