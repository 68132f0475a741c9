/* Draws warnings before, in and after its loops, and in its header. */
#include "warns.h"

int sum(const int *values, unsigned count, int never_used)
{
    int total = 0, idle;
    for (int i = 0; i < count; i++) {
        int inside;
        total += values[i];
    } /* the end */
    if (total)
        total++;
        total += twice(total);
    while (total > 100)
        total = total << 40;
    return total + (int)sizeof(__FILE__ __TIMESTAMP__);
}
