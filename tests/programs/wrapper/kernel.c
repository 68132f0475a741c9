#include "kernel.h"

long kernel(int count)
{
    volatile long sum = 0;
    for (int i = 0; i < count; i++)
        sum += i;
    return sum;
}
