/* Nothing is locked for a fork: a sample may have interrupted malloc, whose lock the fork needs. The child takes over
 * the locks of the threads that it has lost (atomics.h), keeps all definitions, and starts the rest anew. */
#include "job/workers.h"

#include "base/background.h"
#include "base/clock.h"
#include "base/family.h"
#include "base/real_functions.h"
#include "base/safe_text.h"
#include "base/settings.h"
#include "directory/directory.h"
#include "directory/liveness.h"
#include "history/recording.h"
#include "job/clock_sync.h"
#include "job/finalize.h"
#include "job/messages.h"
#include "job/signals.h"
#include "job/snapshot_schedule.h"
#include "model/counting.h"
#include "modules/sampled_modules.h"
#include "process/background_thread.h"
#include "process/sample_masks.h"
#include "process/sample_signal.h"
#include "process/threads.h"
#include "profile/inheritance.h"
#include "profile/regions.h"
#include "resources/usage.h"
#include "samples/frames.h"
#include "samples/samples.h"
#include "sanitizers.h"
#include "trace/trace_buffer.h"
#include "wire.h"

#include <pthread.h>
#include <unistd.h>

static const char *const setting_names_in_order[] = {
#define SETTING(type, field, name, ...) name,
#include "settings.def"
#undef SETTING
};

/* Else the child's _exit and signals would go unseen, or its background thread would end it. */
static bool can_follow_forks;

static bool refuse_more(struct writer *writer)
{
    (void)writer;
    return false;
}

static void describe_rank(struct family *founded)
{
    struct writer packed = {founded->settings, 0, sizeof founded->settings, refuse_more, false};
    put_number(&packed, filter_in_force != NULL);
    for (size_t i = 0; i < LENGTH(setting_names_in_order); i++)
        put_text(&packed, instr_setting(setting_names_in_order[i]));
    founded->settings_size = packed.failed ? 0 : packed.size;
    founded->job = job;
    format_text(founded->directory, sizeof founded->directory, "%s", directory_name());
}

bool workers_prepare(void)
{
    int error = errno;
    bool is_ready =
        can_follow_forks && (load_acquire(family) || locations_are_measured()) && family_found(describe_rank);
    errno = error;
    return is_ready;
}

/* The program may have changed its environment and its working directory since it started. */
bool worker_join(int segment)
{
    if (!family_join(segment))
        return false;
    struct reader packed = reader_of(family->settings, family->settings_size);
    bool has_filter = get_number(&packed);
    for (size_t i = 0; i < LENGTH(setting_names_in_order); i++)
        settings_change(setting_names_in_order[i], get_text(&packed));
    job = family->job;
    directory_move_to(family->directory);
    static char filter[PATH_MAX];
    settings.filter = has_filter && directory_path(filter, FILE_FILTER) ? filter : "";
    return !packed.failed;
}

void worker_withdraw(void)
{
    if (!locations_are_measured() || !worker.slot || getpid() != this_process.id)
        return;
    int error = errno;
    background_suspend(false);
    sample_masks_stop();
    borrowed_signal_give_back();
    save_before_exit(CAUSE_WITHDRAWAL, EXIT_REQUESTED);
    locations_stop();
    errno = error;
}

/* ---- Forks ---- */

static void before_fork(void)
{
    if (workers_prepare() && worker.is_fork_server)
        fork_server_finish();
    family_count_starting(!worker.is_fork_server); /* a pool may terminate its children before they have run */
}

/* The thread may have been in the midst of a change, if this is a signal handler. */
static void abandon_locations(void)
{
    FOR_LOCATIONS(location)
        buffer_abandon(&location->buffer);
    locations_stop();
}

/* Inside a guard. */
static struct location *begin_anew(struct region *program, bool was_recording)
{
    this_process.id = getpid();
    worker = (struct worker){.is_forked = true};
    if (!worker_take_slot())
        return NULL;
    notes_forget();
    frames_forget();
    modules_release();
    counting_after_fork();
    struct location *self = threads_after_fork(program, was_recording);
    if (!self) {
        worker_set_state(SLOT_FREE);
        return NULL;
    }
    usage_after_fork();
    finalize_prepare();
    signals_after_fork();
    borrowed_signal_after_fork();
    background_forget_work();
    samples_after_fork();
    files_forget_blocks();
    history_start(job_time);
    snapshots_start();
    return self;
}

static void in_child(void)
{
    int error = errno;
    signal_mask mask = signals_hold(~FAULT_SIGNALS);
    const struct location *old = current_location, *first = locations_first();
    bool is_worker = can_follow_forks && family && locations_are_measured() && !instr_in_measurement() &&
                     !instr_inside_mpi && old->type == LOCATION_THREAD;
    bool was_recording = locations_recording, is_counted = !worker.is_fork_server;
    locks_after_fork();
    abandon_locations();
    liveness_unlock();
    struct location *self = is_worker ? begin_anew(first->root->region, was_recording) : NULL;
    family_count_starting(-is_counted);
    if (self) {
        current_location = self;
        if (old->top)
            visits_inherit(old, self->root->start, frame_inherit_caller);
        background_after_fork();
    }
    signals_restore(mask);
    if (self)
        instr_sample_thread();
    errno = error;
}

void workers_start(void)
{
    can_follow_forks = core_is_in_front() && !has_thread_sanitizer();
    pthread_atfork(before_fork, NULL, in_child);
}
