/* Calls one function as often as its first argument says. If it finds itself traced by instr, it does what the second
 * says: "differ", "fail", "hang", or "vanish" without a word to the tool. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile long total;

__attribute__((noinline)) void add(long value)
{
    total += value;
}

int main(int count, char **arguments)
{
    const char *flaw = count > 2 && getenv("INSTR_ENABLE_TRACING") ? arguments[2] : "";
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--)
        add(left);
    printf("total %ld\nprocess %d\n", total + (strcmp(flaw, "differ") == 0), (int)getpid());
    if (fflush(stdout) || strcmp(flaw, "vanish") == 0)
        syscall(SYS_exit_group, 0);
    while (strcmp(flaw, "hang") == 0)
        pause();
    return strcmp(flaw, "fail") == 0 ? 3 : 0;
}
