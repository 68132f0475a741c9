/* With kernel.c: main calls kernel 7 times, and prints 34650. */
#include "kernel.h"

#include <stdio.h>

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 7; i++)
        sum += kernel(100);
    printf("%ld\n", sum);
    return 0;
}
