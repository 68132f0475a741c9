/* Allocates 1,000 bytes, and writes them to a file. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) int save(void)
{
    char *bytes = calloc(1, 1000);
    return write(open("saved", O_WRONLY | O_CREAT, 0666), bytes, 1000) != 1000;
}

int main(void)
{
    return save();
}
