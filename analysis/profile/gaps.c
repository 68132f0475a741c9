#include "gaps.h"

#include "alloc.h"
#include "cpus.h"
#include "formatting.h"
#include "sampled_time.h"
#include "samples.h"
#include "snapshot_format.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const gap_keys[] = {"ranks", "mpi", "openmp", "threads", "children", "gpu", "symbols", "python"};

/* Unmeasured work below this share of the measured threads' is ignored. */
#define LEAST_SHARE 0.1
#define LEAST_SECONDS 0.1

static void add_gap(struct profile *profile, enum gap gap, const char *what, const char *advice)
{
    PUSH(&profile->unmeasured, (struct unmeasured){gap, what, advice});
    profile->gaps |= 1U << gap;
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !starts_with(text, *starts))
        starts++;
    return *starts;
}

/* ---- Runtimes ---- */

static bool is_loaded_alone(const struct profile *profile, enum gap gap)
{
    FOR_RANKS(rank, profile) {
        const json_t *runtimes = json_object_get(json_object_get(rank->details, "unmeasured"), "runtimes");
        FOR_LIST(runtime, runtimes)
            if (json_is_string(runtime) && strcmp(json_string_value(runtime), gap_keys[gap]) == 0)
                return true;
    }
    return false;
}

bool is_runtime_file(enum gap gap, const char *file)
{
#define RUNTIME(key, adapter, ...)                                                                     \
    if (strcmp(key, gap_keys[gap]) == 0 && starts_with_any(file, (const char *[]){__VA_ARGS__, NULL})) \
        return true;
#include "runtimes.def"
    return false;
}

/* The names of functions show a runtime that is linked statically. */
static bool is_code_of(enum gap gap, const struct estimate *estimate)
{
    const char *file = basename(estimate->module);
    if (is_runtime_file(gap, file))
        return true;
    if (gap == GAP_GPU)
        return starts_with_any(file, (const char *[]){"libcuda.", "libcudart.", "libamdhip64.", "libhsa-runtime64.",
                                                      "libnvidia-opencl.", "libze_intel_gpu.", "libigdrcl.", NULL});
    return !is_own_library(estimate->module) &&
           starts_with_any(estimate->name, gap == GAP_MPI
                                               ? (const char *[]){"PMPI_", NULL}
                                               : (const char *[]){"GOMP_parallel", "__kmpc_fork_call", NULL});
}

bool is_openmp_code(const struct estimate *estimate)
{
    return is_code_of(GAP_OPENMP, estimate);
}

/* No adapter wraps it, as it waits for nobody. */
static bool is_mpi_clock(const char *name)
{
    return strcasestr(name, "mpi_wtime");
}

/* The time, taken for the teams' computation, in which a runtime's code was on the stack. */
static double seconds_within(const struct profile *profile, enum gap gap)
{
    if (!profile->estimates)
        return 0;
    const struct estimate *entries = profile->estimates->entries.items;
    SCOPED bool *is_within = NEW(bool, profile->estimates->entries.count), *is_below = NEW(bool, profile->path_count),
                *reads_clock = NEW(bool, profile->path_count);
    bool *is_adapted = NEW(bool, profile->estimates->entries.count); /* as are polls that an adapter only counts */
    for (size_t i = 0; i < profile->estimates->entries.count; i++) {
        def_id parent = entries[i].parent;
        is_adapted[i] = (parent != NO_ID && is_adapted[parent]) ||
                        starts_with(basename(entries[i].module), MPI_ADAPTER_NAME) || is_mpi_clock(entries[i].name);
        is_within[i] = !is_adapted[i] && ((parent != NO_ID && is_within[parent]) || is_code_of(gap, &entries[i]));
    }
    double seconds = 0;
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        struct estimate own = {.name = path->function->name, .module = path->function->module};
        is_below[id] = (path->parent != NO_ID && is_below[path->parent]) || (own.module && is_code_of(gap, &own));
        reads_clock[id] = (path->parent != NO_ID && reads_clock[path->parent]) || is_mpi_clock(own.name);
        FOR_SAMPLES(sample, profile, id, id + 1)
            if (path->activity == ACTIVITY_COMPUTATION && !reads_clock[id] &&
                profile->threads[sample->thread].is_in_team && (is_below[id] || is_within[sample->leaf - entries]))
                seconds += sample_seconds(sample);
    }
    free(is_adapted);
    return seconds;
}

static bool is_much(const struct profile *profile, double seconds, double share)
{
    return seconds >= larger(LEAST_SECONDS, share * profile->run_seconds * profile->rank_count);
}

static void find_mpi(struct profile *profile)
{
    bool is_throttled = false; /* its samples may lie in the caller */
    FOR_PATHS(id, profile)
        is_throttled |= profile->paths[id].activity == ACTIVITY_MPI && profile->paths[id].function->is_throttled;
    double seconds = is_throttled ? 0 : seconds_within(profile, GAP_MPI);
    if (profile->has_mpi && is_much(profile, seconds, LEAST_SHARE))
        add_gap(profile, GAP_MPI, text_of("Some MPI calls: their %s count as computation.", seconds_text(seconds)),
                "Link with 'instr mpicc'. A note says so if calls cannot be redirected.");
    else if (!profile->has_mpi && (seconds > 0 || (profile->job_ranks > 1 && is_loaded_alone(profile, GAP_MPI))))
        add_gap(
            profile, GAP_MPI, "MPI: no adapter saw its calls, so waiting in them counts as the program's own time.",
            "Link with 'instr mpicc', without --mpp=none. 'instr-info' lists the MPI libraries that have adapters.");
}

static double unmeasured_seconds(const struct profile *profile, const char *key)
{
    double seconds = 0;
    FOR_RANKS(rank, profile)
        seconds += number_in(json_object_get(rank->details, "unmeasured"), key);
    return seconds;
}

static void find_threads(struct profile *profile, double measured_cpu)
{
    double seconds = unmeasured_seconds(profile, "thread_seconds");
    bool has_regions = false, has_own_threads = false;
    bool are_busy = is_much(profile, seconds, LEAST_SHARE) && seconds >= LEAST_SHARE * measured_cpu;
    FOR_PATHS(id, profile) {
        has_regions |= profile->paths[id].team != NO_ID;
        has_own_threads |= profile->paths[id].activity == ACTIVITY_PTHREAD_WAIT;
    }
    bool has_threads = are_busy;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        has_threads |= profile->threads[i].number && profile->threads[i].role == THREAD_OWN;
    const char *used = are_busy ? text_of(" Its threads used %s of CPU time unseen.", seconds_text(seconds)) : "";
    if (!has_regions && has_threads &&
        ((!has_own_threads && is_loaded_alone(profile, GAP_OPENMP)) || seconds_within(profile, GAP_OPENMP) > 0))
        add_gap(profile, GAP_OPENMP, text_of("OpenMP: no adapter saw its regions and barriers.%s", used),
                "Link with 'instr --thread=omp' to a shared OpenMP runtime, or start the program with instr-run.");
    else if (are_busy)
        add_gap(profile, GAP_THREADS,
                text_of("Threads that ran no measured code: they used %s of CPU time, and the others %s.",
                        seconds_text(seconds), seconds_text(measured_cpu)),
                "Link with 'instr --thread=pthread', or start the plain program with instr-run. For a threaded "
                "library, a run on one thread shows its work.");
}

static void find_children(struct profile *profile, double measured_cpu)
{
    double seconds = unmeasured_seconds(profile, "child_seconds");
    if (is_much(profile, seconds, LEAST_SHARE) && seconds >= LEAST_SHARE * measured_cpu)
        add_gap(profile, GAP_CHILDREN,
                text_of("Child processes that are no workers, or were cut short: they used %s of CPU time, and the "
                        "measured threads %s.",
                        seconds_text(seconds), seconds_text(measured_cpu)),
                "Put instr-run before the command that they run, or let the program do their work itself for one run.");
}

static void find_gpu(struct profile *profile)
{
    bool has_calls = has_device_calls(profile), has_launches = has_calls_with(profile, TRAIT_LAUNCHES);
    bool is_sampled = is_much(profile, seconds_within(profile, GAP_GPU), LEAST_SHARE / 2);
    if (profile->devices.count && !has_calls)
        add_gap(
            profile, GAP_GPU, "The host's calls to the GPU: waiting for it counts as the host's time.",
            "With Score-P, add runtime and driver to SCOREP_CUDA_ENABLE, or api to the variable for HIP or OpenCL.");
    else if (has_launches && !profile->devices.count)
        add_gap(profile, GAP_GPU, "A GPU's kernels and copies: only the calls that issue them were recorded.",
                "With Score-P, add kernel and memcpy to SCOREP_CUDA_ENABLE, or to the variable for HIP or OpenCL.");
    else if (!has_calls && (is_sampled || is_loaded_alone(profile, GAP_GPU)))
        add_gap(profile, GAP_GPU,
                "A GPU: its kernels and copies are missing, and waiting for it counts as the host's time.",
                "Build or run with --cuda or --opencl. For other interfaces the vendor's profiler, such as rocprof, "
                "shows the device's side.");
}

static void find_python(struct profile *profile)
{
    FOR_RANKS(rank, profile) {
        const json_t *python = json_object_get(rank->details, "python");
        if (*run_text(python, "unmeasured"))
            add_gap(profile, GAP_PYTHON,
                    text_of("Python's functions: Python %s %s.", run_text(python, "version"),
                            run_text(python, "unmeasured")),
                    "Use an ordinary build of CPython 3.11 to 3.14, and leave one id of sys.monitoring free.");
        else if (json_is_true(json_object_get(python, "subinterpreters")))
            add_gap(profile, GAP_PYTHON,
                    "Python's functions in subinterpreters: their time counts as that of the code that runs them.",
                    "Run that work in the main interpreter, or in worker processes, for one run.");
        if (profile->gaps & GAP(PYTHON))
            return;
    }
}

/* ---- Symbols ---- */

/* Where /lib is a link to /usr/lib, a package may list either. */
static const char *without_usr(const char *path)
{
    return starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

static bool is_listed(const char *list, const char *file)
{
    FILE *stream = fopen(list, "re");
    if (!stream)
        return false;
    SCOPED char *line = NULL;
    bool is_found = false;
    for (size_t size = 0; !is_found && getline(&line, &size, stream) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        is_found = strcmp(without_usr(line), without_usr(file)) == 0;
    }
    fclose(stream);
    return is_found;
}

/* The package with the debug symbols of an installed file, as far as dpkg knows on this host; or NULL. */
static const char *debug_package_of(const char *file)
{
    glob_t lists = {0};
    const char *package = NULL;
    glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists);
    for (size_t i = 0; !package && i < lists.gl_pathc; i++) {
        const char *name = basename(lists.gl_pathv[i]), *architecture = strchr(name, ':');
        if (is_listed(lists.gl_pathv[i], file))
            package = text_of("%.*s", (int)((architecture ? architecture : strrchr(name, '.')) - name), name);
    }
    globfree(&lists);
    return !package ? NULL : text_of("%s-%s", package, strcmp(package, "libc6") == 0 ? "dbg" : "dbgsym");
}

static const char *symbols_advice(const char *module)
{
    const char *package = debug_package_of(module);
    return package ? text_of("Install %s, and run again.", package)
                   : "Build it with -g and do not strip it, or install its debug symbols (on RPM systems: dnf "
                     "debuginfo-install), and run again.";
}

static void find_symbols(struct profile *profile)
{
    struct stripped {
        const char *module;
        double seconds;
    };
    SCOPED ARRAY(struct stripped) modules = {0};
    double all = 0;
    FOR_SAMPLES(sample, profile, 0, profile->path_count) {
        if (!is_among(profile->paths[sample->path].activity, USEFUL))
            continue;
        all += sample_cpu_seconds(sample);
        const char *module = sample->leaf->module;
        if (!strstr(sample->leaf->name, "+0x") || *module != '/' || is_own_library(module) ||
            is_openmp_code(sample->leaf) || is_among(profile->paths[sample->path].activity, GPU_RUNTIME))
            continue;
        size_t index = 0;
        while (index < modules.count && modules.items[index].module != module)
            index++;
        if (index == modules.count)
            PUSH(&modules, (struct stripped){module, 0});
        modules.items[index].seconds += sample_cpu_seconds(sample);
    }
    for (const struct stripped *each = modules.items; each < modules.items + modules.count; each++)
        if (each->seconds >= larger(LEAST_SECONDS, LEAST_SHARE * all))
            add_gap(
                profile, GAP_SYMBOLS,
                text_of("The names of functions in %s: it lacks their symbols, and they take %s of the computation.",
                        basename(each->module), percent_text(each->seconds / all)),
                symbols_advice(each->module));
}

void find_gaps(struct profile *profile)
{
    size_t missing = profile->missing_ranks.count;
    if (missing)
        add_gap(profile, GAP_RANKS,
                text_of("%s %s of %u left no data.", missing > 1 ? "Ranks" : "Rank",
                        ranges_text(profile->missing_ranks.items, missing), profile->job_ranks),
                "Measure every program of the job, and give it an experiment directory that all hosts share.");
    double measured_cpu = -unmeasured_seconds(profile, "thread_seconds");
    FOR_RANKS(rank, profile)
        measured_cpu += larger(cpu_seconds_of(rank), 0);
    find_mpi(profile);
    find_threads(profile, larger(measured_cpu, 0));
    find_children(profile, larger(measured_cpu, 0));
    find_gpu(profile);
    find_python(profile);
    if (!(profile->gaps & GAP(MPI))) /* else its own inner functions would pass for computation */
        find_symbols(profile);
    if (profile->unmeasured.items)
        keep(profile->unmeasured.items);

    const struct factors unknown = {NAN, NAN, NAN};
    if (profile->gaps & (GAP(RANKS) | GAP(MPI)))
        profile->mpi = unknown;
    if (profile->gaps & (GAP(RANKS) | GAP(MPI) | HELPERS))
        profile->overall = profile->openmp = unknown;
}
