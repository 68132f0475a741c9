/* More calls than the page's timeline keeps, around one long call. */
#include "planted.h"

SEEN void tick(void)
{
    __asm__ volatile("");
}

int main(void)
{
    for (int i = 0; i < 300000; i++) {
        tick();
        if (i == 150000)
            predict(200);
    }
}
