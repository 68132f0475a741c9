#include <stdio.h>

volatile int sink;

void brief(int n)
{
    for (int i = 0; i < n; i++)
        sink++;
}

int main(int argc, char **argv)
{
    (void)argv;
#pragma omp parallel for
    for (int i = 0; i < 400000; i++)
        brief(argc);
    brief(argc);
    puts("done");
}
