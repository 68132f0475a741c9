/* A set-up and then steps, with a flaw that shows only over time. Rank 0 prints the seconds of the two. It uses MPI if
 * it is built with -DWITH_MPI. */
#include "planted.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { STEPS = 96, CHUNK = 512 << 10, CHECKPOINT = 4 << 20, MESSAGE = 1024 };

static int rank, size = 1;
static char **words;
static void *volatile kept[STEPS];

UNSEEN int has(const char *name)
{
    return is_case(words, name) && !repaired;
}

SEEN void make_mesh(void)
{
    work(400);
}

SEEN void solve(int step)
{
    int late = has("moving") ? step * 4 / STEPS % size : has("hopping") ? step % size : -1;
    work(late < 0 ? 6 : late == rank ? 14 : 2);
}

SEEN void search_list(int step)
{
    work(has("slowdown") ? 2 + 14.0 * step / STEPS : has("jump") && step >= STEPS / 2 ? 16 : 4);
}

SEEN void keep_results(int step)
{
    static void *buffer;
    buffer = has("leak") || !buffer || (has("warm-up") && step < STEPS / 2) ? malloc(CHUNK) : buffer;
    kept[step] = memset(buffer, step + 1, CHUNK);
}

SEEN void write_checkpoint(void)
{
    static char state[CHECKPOINT] = {1};
    int file = open("checkpoint", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (write(file, state, sizeof state) != sizeof state || close(file) != 0)
        abort();
    work(150);
}

SEEN void advance(int step)
{
    solve(step);
    search_list(step);
    keep_results(step);
    if (has("checkpoint") && step == STEPS * 3 / 4)
        write_checkpoint();
#ifdef WITH_MPI
    static char sent[MESSAGE], received[MESSAGE];
    MPI_Allreduce(sent, received, MESSAGE, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
#endif
}

SEEN void help_out(void)
{
    work(500);
}

/* More intervals than a history has. */
SEEN void linger(void)
{
    for (int i = 0; i < 18; i++)
        work(500);
}

int main(int count, char **arguments)
{
    (void)count;
    words = arguments;
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
    double start = now();
    make_mesh();
    double middle = now();
    if (has("worker") && fork() == 0) {
        help_out();
        exit(0);
    }
    for (int step = 0; step < STEPS; step++)
        advance(step);
    if (rank == 0)
        printf("%f %f\n", middle - start, now() - middle);
    fflush(stdout);
    wait(NULL);
    if (has("long"))
        linger();
    while (has("hang"))
        pause();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
