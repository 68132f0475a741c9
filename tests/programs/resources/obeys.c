/* Says that it has started, and ends when its input does. */
#include <stdio.h>

int main(void)
{
    puts("started");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    return 0;
}
