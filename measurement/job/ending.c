#include "job/ending.h"

#include "collectives.h"
#include "job/directory.h"
#include "job/identity.h"
#include "job/snapshot.h"
#include "job/synchronise.h"
#include "location.h"
#include "messages.h"
#include "plugin_loader.h"
#include "quiet.h"
#include "settings.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum phase {
    PHASE_OFF, /* nothing is measured, or this is the child of a fork */
    PHASE_ALONE,
    PHASE_JOINED, /* between MPI_Init and MPI_Finalize */
    PHASE_LEFT,   /* after MPI_Finalize, with the merge left to the last process that ends */
    PHASE_WRITTEN,
} phase;

static const struct transport *job_transport; /* NULL if the ranks do not merge over it */
static struct lock turn;                      /* to write a snapshot */

static void stop_in_child(void)
{
    phase = PHASE_OFF;
    locations_stop();
}

void ending_prepare(void)
{
    phase = PHASE_ALONE;
    pthread_atfork(NULL, NULL, stop_in_child);
}

/* Events that were spilled before MPI_Init follow the process to its true directory and rank. */
static void take_place(const char *directory, uint32_t rank)
{
    char old_directory[PATH_MAX];
    snprintf(old_directory, sizeof old_directory, "%s", directory_name());
    bool was_alone = job.size == 1, moves = strcmp(directory, old_directory) != 0;
    uint32_t old_rank = job.rank;
    directory_move_to(directory);
    job.rank = rank;
    FOR_LOCATIONS(location) {
        char from[2 * PATH_MAX], to[PATH_MAX];
        snprintf(from, sizeof from, "%s/" FILE_EVENTS, old_directory, old_rank, location->id);
        if (peek(location->stream.spilled) && directory_path(to, FILE_EVENTS, rank, location->id))
            rename(from, to);
    }
    if (moves && was_alone)
        directory_discard(old_directory);
}

void instr_job_join(const struct transport *transport)
{
    struct guard guard;
    if (phase != PHASE_ALONE || !guard_begin(&guard))
        return;
    char directory[PATH_MAX] = "";
    snprintf(directory, sizeof directory, "%s", directory_name());
    if (strcmp(settings.merge, "mpi") == 0) {
        job_transport = transport;
        broadcast(transport, directory, sizeof directory);
        if (settings.tracing)
            clocks_synchronise(transport);
    }
    take_place(directory, (uint32_t)transport->rank);
    job.size = (uint32_t)transport->size;
    phase = PHASE_JOINED;
    guard_end(&guard);
}

static bool save(enum ending ending, const char *cause)
{
    lock_take(&turn);
    bool saved = snapshot_save(ending, cause);
    if (!saved)
        instr_warn("cannot save the measurements in '%s': %s", directory_name(), strerrordesc_np(errno));
    lock_release(&turn);
    return saved;
}

/* Collective. False if it did not come to writing, so that each process should save its own snapshot instead. */
static bool write_experiment(const struct transport *transport, enum ending ending, const char *cause)
{
    const struct plugin *plugin = plugin_load();
    struct writer snapshot = {0};
    snapshot_write(&snapshot, ending, cause);
    bool written = false;
    if (all_agree(transport, plugin && !snapshot.failed) && plugin) {
        struct quiet quiet;
        struct problem problem = {""};
        quiet_begin(&quiet);
        written = plugin->write_experiment(directory_name(), snapshot.bytes, snapshot.size, transport, &problem);
        quiet_end(&quiet);
        if (*problem.text)
            say("%s", problem.text);
    }
    free(snapshot.bytes);
    if (written) {
        streams_end();
        phase = PHASE_WRITTEN;
    }
    return written;
}

void instr_job_finish(void)
{
    struct guard guard;
    if (phase != PHASE_JOINED || !guard_begin(&guard))
        return;
    phase = PHASE_LEFT;
    if (job_transport && settings.tracing)
        clocks_synchronise(job_transport);
    if (!job_transport || !write_experiment(job_transport, ENDING_CLEAN, NULL))
        save(ENDING_CLEAN, NULL);
    guard_end(&guard);
}

void instr_job_abort(const char *cause)
{
    struct guard guard;
    if (phase == PHASE_OFF || phase == PHASE_WRITTEN || !guard_begin(&guard))
        return;
    save(ENDING_EARLY, cause);
    guard_end(&guard);
}

/* Each process adds a byte to one file. Where appending is not atomic nobody may come last, and readers merge. */
static bool is_last_to_end(void)
{
    char path[PATH_MAX];
    int file = directory_path(path, FILE_ENDED) ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
    if (file < 0)
        return false;
    bool is_last = write(file, ".", 1) == 1 && lseek(file, 0, SEEK_CUR) == job.size;
    close(file);
    return is_last;
}

static void merge_snapshots(void)
{
    const struct plugin *plugin = plugin_load();
    struct problem problem;
    struct quiet quiet;
    quiet_begin(&quiet);
    if (plugin && !plugin->merge_snapshots(directory_name(), &problem))
        say("%s", problem.text);
    quiet_end(&quiet);
}

/* Instrumented code links to this library, so its destructors and exit handlers have run by now. */
__attribute__((destructor)) static void end_process(void)
{
    if (phase == PHASE_OFF || phase == PHASE_WRITTEN)
        return;
    int error = errno;
    locations_stop();
    enum ending ending = phase == PHASE_JOINED ? ENDING_EARLY : ENDING_CLEAN;
    const char *cause = phase == PHASE_JOINED ? "exit without MPI_Finalize" : NULL;
    if (job.size == 1) {
        if (!write_experiment(&(struct transport){.size = 1}, ending, cause))
            save(ending, cause);
    } else if (save(ending, cause) && is_last_to_end()) {
        merge_snapshots();
    }
    phase = PHASE_OFF;
    errno = error;
}
