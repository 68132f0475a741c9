/* A call tree with known counts and sleeps. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

int from_library(int times);

static volatile int sink;

static void leaf(void)
{
    sink++;
}

void nap(int milliseconds)
{
    usleep(1000 * milliseconds);
}

void branch(int leaves)
{
    for (int i = 0; i < leaves; i++)
        leaf();
}

void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 1)
        descend(depth - 1);
    sink++;
}

int main(void)
{
    errno = EDOM;
    branch(7);
    branch(5);
    leaf();
    descend(3);
    printf("errno kept: %d\n", errno == EDOM);
    nap(20);
    nap(60);
    return from_library(4) - 4;
}
