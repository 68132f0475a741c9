/* What happens before the program's first instruction. This is the only time at which the runtime may stop it. */
#include "base/background.h"
#include "base/clock.h"
#include "base/family.h"
#include "base/identity.h"
#include "base/real_functions.h"
#include "base/settings.h"
#include "counters.h"
#include "directory/directory.h"
#include "history/recording.h"
#include "job/clock_sync.h"
#include "job/finalize.h"
#include "job/messages.h"
#include "job/preloaded.h"
#include "job/signals.h"
#include "job/snapshot_schedule.h"
#include "job/unknown_variables.h"
#include "job/workers.h"
#include "model/counting.h"
#include "model/location.h"
#include "modules/held_files.h"
#include "modules/link_maps.h"
#include "modules/modules.h"
#include "plugin/loader.h"
#include "process/background_thread.h"
#include "process/credentials.h"
#include "process/jumps.h"
#include "process/threads.h"
#include "profile/regions.h"
#include "profile/return_points.h"
#include "resources/energy.h"
#include "resources/unmeasured.h"
#include "resources/usage.h"
#include "samples/samples.h"
#include "sanitizers.h"
#include "variables.h"

#include <unistd.h>

static bool start_measuring(const struct filter *filter, struct problem *problem)
{
    struct guard guard;
    guard_begin_long(&guard);
    plugin_locate();
    filter_in_force = filter;
    bool has_directory = counting_choose(problem) && (worker.slot || directory_open(problem));
    if (has_directory && !*directory_name()) {
        settings.profiling = settings.tracing = false;
        filter_in_force = NULL;
    } else if (has_directory && filter) {
        modules_apply_filter();
        regions_apply_filter();
    }
    guard_end(&guard);
    if (!has_directory || !*directory_name())
        return has_directory;
    /* The experiment names this region after the program. */
    struct region *program = instr_region_define(&(struct instr_region_spec){.role = ROLE_ARTIFICIAL});
    if (!threads_start(program))
        return fail(problem, "no memory to start measuring");
    guard_begin(&guard);
    held_files_start();
    finalize_prepare();
    workers_start();
    if (!worker.slot && energy_start())
        background_add_periodic(energy_read);
    samples_start();
    snapshots_start();
    history_start(job_time);
    background_start();
    credentials_watch();
    signals_watch();
    guard_end(&guard);
    instr_sample_thread();
    if (counters.count)
        return_points_touch();
    counting_start();
    /* What has been done so far is no part of the program's time. */
    store_relaxed(locations_first()->root->start, clock_now());
    return true;
}

static bool load_filter(const struct filter **filter, struct problem *problem)
{
    struct problem cause;
    if (*settings.filter && !(*filter = filter_load(settings.filter, &cause)))
        return fail(problem, "%s: %.900s", variable_read("INSTR_FILTERING_FILE").name, cause.text);
    return true;
}

static bool configure_sampler(struct problem *problem)
{
    /* instr-run's default. Were it a variable, the program would see it. */
    if (is_preloaded() && !variable_read("INSTR_ENABLE_UNWINDING").text)
        settings_change("INSTR_ENABLE_UNWINDING", "true");
    const char *expected = instr_sampler_configure();
    /* Score-P samples by any counter of PAPI's, which is no reason to stop a job. */
    struct variable_value given = variable_read("INSTR_SAMPLING_EVENTS");
    if (expected && given.is_score_ps && settings_change("INSTR_SAMPLING_EVENTS", NULL)) {
        instr_warn("%s is '%.80s', by which instr cannot sample, so it uses %s", given.name, given.text,
                   settings.sampling);
        expected = instr_sampler_configure();
    }
    return !expected || fail(problem, "INSTR_SAMPLING_EVENTS is '%.80s', but must be %s", settings.sampling, expected);
}

static void start_rank(int count, char **arguments)
{
    struct problem problem;
    static const struct filter *filter;
    job_identify();
    if (!settings_load(&problem) || !configure_sampler(&problem) || !load_filter(&filter, &problem))
        refuse_to_start(&problem);
    clock_start();
    usage_start();
    unmeasured_start();
    process_identify(count, arguments);
    if ((settings.profiling || settings.tracing) && !start_measuring(filter, &problem))
        refuse_to_start(&problem);
    warn_of_unknown_variables();
}

/* The job is under way, so a worker that cannot be measured runs all the same. Its pool may end it at any moment. */
static void start_worker(int segment, int count, char **arguments)
{
    struct problem ignored;
    static const struct filter *filter;
    signal_mask mask = signals_hold(SIGNAL_BIT(SIGTERM));
    settings_load(&ignored);
    process_identify(count, arguments);
    bool is_measured =
        worker_join(segment) && !instr_sampler_configure() && load_filter(&filter, &ignored) && worker_take_slot();
    worker.is_fork_server = spawned_by(arguments) == SPAWNED_FORK_SERVER;
    clock_start();
    usage_start();
    if (!is_measured || !start_measuring(filter, &ignored))
        settings.profiling = settings.tracing = false;
    signals_restore((signals_hold(0) & ~SIGNAL_BIT(SIGTERM)) | (mask & SIGNAL_BIT(SIGTERM)));
}

static bool has_started;

static void start(int count, char **arguments)
{
    if (has_started) {
        process_identify(count, arguments);
        return;
    }
    has_started = true;
    int error = errno;
    sanitizers_pause();
    real_functions_resolve();
    link_maps_prepare();
    jumps_prepare();
    int segment = preloads_withdraw();
    if (segment < 0)
        start_rank(count, arguments);
    else
        start_worker(segment, count, arguments);
    sanitizers_resume();
    errno = error;
}

/* glibc gives constructors the arguments of main, but link-time optimisation drops them as it merges constructors. */
__attribute__((used, section(".init_array"))) static void (*constructor)(int, char **) = start;

void instr_start(void)
{
    if (gettid() == getpid() && !has_started)
        start(1, (char *[]){program_invocation_name, NULL});
}
