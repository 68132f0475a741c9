/* A set-up and then steps, with a flaw that shows only over time. Rank 0 prints the seconds of the two. It uses MPI if
 * it is built with -DWITH_MPI. */
#include "planted.h"

#include <fcntl.h>
#include <pthread.h>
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
    int late = has("moving") ? step * 4 / STEPS % size : has("hopping") || has("exchange") ? step % size : -1;
    double milliseconds = late < 0 ? 6 : late == rank ? 14 : 2;
#ifdef WITH_MPI
    if (getenv("BY_MPI_CLOCK")) {
        for (double end = MPI_Wtime() + milliseconds / 1e3; MPI_Wtime() < end;)
            continue;
        return;
    }
#endif
    work(milliseconds);
}

SEEN void search_list(int step)
{
    work(has("slowdown") ? 2 + 14.0 * step / STEPS : has("jump") && step >= STEPS / 2 ? 16 : 4);
}

SEEN void keep_results(int step)
{
    static void *buffer;
    if (has("filling")) {
        buffer = buffer ? buffer : malloc((size_t)STEPS * CHUNK);
        kept[step] = memset((char *)buffer + (size_t)step * CHUNK, 1, CHUNK);
        return;
    }
    buffer = has("leak") || (has("late leak") && step >= STEPS / 4) || !buffer || (has("warm-up") && step < STEPS / 2)
                 ? malloc(CHUNK)
                 : buffer;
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
    if (has("exchange"))
        MPI_Sendrecv(sent, MESSAGE, MPI_BYTE, 1 - rank, 0, received, MESSAGE, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    else
        MPI_Allreduce(sent, received, MESSAGE, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
#endif
}

SEEN void print_diagnostics(void)
{
    work(0.01);
}

SEEN void *run_steps(void *unused)
{
    for (int step = 0, next = 0, gap = 0; step < STEPS; step++) {
        if (!has("iterations")) {
            advance(step);
        } else {
            for (int i = 0; i < 2 + step / 8; i++)
                predict(1);
            smooth(3);
        }
        if (has("diagnostics") && step == next) {
            print_diagnostics();
            next += 1 + gap++ / 4;
        }
    }
    return unused;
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
    pthread_t thread;
    if (getenv("IN_THREAD") && pthread_create(&thread, NULL, run_steps, NULL) == 0)
        pthread_join(thread, NULL);
    else
        run_steps(NULL);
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
