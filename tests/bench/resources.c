/* Prints the nanoseconds of CPU time that one visit, allocation or write takes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 200000 };

static void *volatile kept;

void visit(void)
{
    kept = NULL;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int count, char **arguments)
{
    FILE *sink = fopen("/dev/null", "w");
    int rounds[3] = {0};
    const char *const shapes[] = {"visit", "allocate", "write"};
    for (int i = 0; i < 3 && count > 1; i++)
        rounds[i] = strcmp(arguments[1], shapes[i]) == 0 ? ROUNDS : 0;
    double start = now();
    for (int i = 0; i < rounds[0]; i++)
        visit();
    for (int i = 0; i < rounds[1]; i++)
        free(kept = malloc(64));
    for (int i = 0; i < rounds[2]; i++)
        fwrite(&i, sizeof i, 1, sink);
    printf("%f\n", (now() - start) / ROUNDS);
    return fclose(sink);
}
