/* Runs its argument in a shell, and ends with that one's status. */
#include <stdlib.h>
#include <sys/wait.h>

int main(int count, char **words)
{
    return count > 1 ? WEXITSTATUS(system(words[1])) : 0;
}
