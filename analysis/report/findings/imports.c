/* Python's imports, which every process pays for at its start. */
#include "detection.h"

#include "sampled_time.h"

#include <stdlib.h>
#include <string.h>

/* Importing NumPy alone is no flaw, however short the run. */
#define LEAST_SECONDS 0.4
#define LEAST_SHARE 0.1

/* A module of the user's that communicates as it is imported is the program itself. */
static bool is_program(const struct profile *profile, def_id top)
{
    const struct path *path = &profile->paths[top];
    if (!path->has_mpi || !path->function->is_users || is_import(path))
        return false;
    FOR_SUBTREE(id, profile, top)
        if (profile->paths[id].activity == ACTIVITY_MPI && profile->paths[id].self.sum > 0.01 * path->total)
            return true;
    return false;
}

struct imports {
    def_id *outermost; /* for each path, the import that it is part of, or NO_ID */
    double *seconds;   /* of each outermost one: a mean over the ranks, without waiting for a CPU */
    double all, in_files, modules;
};

static struct imports new_imports(const struct profile *profile)
{
    struct imports imports = {NEW(def_id, profile->path_count), NEW(double, profile->path_count), .all = 0};
    double sampled = 0, preempted = 0;
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        def_id above = path->parent == NO_ID ? NO_ID : imports.outermost[path->parent];
        def_id outermost = above == NO_ID            ? is_import(path) && !path->is_apart ? id : NO_ID
                           : is_program(profile, id) ? NO_ID
                                                     : above;
        imports.outermost[id] = outermost;
        if (outermost == NO_ID || path->activity == ACTIVITY_UNCOUNTED)
            continue;
        imports.seconds[outermost] += path->self.elapsed.mean;
        for (int amount = 0; amount < TIME_AMOUNTS; amount++)
            sampled += path->amounts[amount];
        preempted += path->amounts[AMOUNT_PREEMPTED];
        if (is_import(path)) {
            imports.modules += path->visits / profile->rank_count;
            imports.in_files += (path->amounts[AMOUNT_SYSTEM] + path->amounts[AMOUNT_BLOCKED]) / profile->rank_count;
        }
    }
    /* Most of these paths are too short to have a sample, so the share of preemption is that of all together. */
    FOR_PATHS(id, profile) {
        imports.seconds[id] *= 1 - ratio(preempted, sampled);
        imports.all += imports.seconds[id];
    }
    return imports;
}

/* By thread, without waiting for a CPU. */
static double *new_work_row(const struct profile *profile, const struct imports *imports, def_id top)
{
    double *seconds = NEW(double, profile->thread_count);
    FOR_SUBTREE(id, profile, top) {
        if (imports->outermost[id] != top || profile->paths[id].activity == ACTIVITY_UNCOUNTED)
            continue;
        add_row_to(profile, seconds, 1, new_self_row(profile, id));
        FOR_SAMPLES(sample, profile, id, id + 1)
            seconds[sample->thread] -= sample->amounts[AMOUNT_PREEMPTED];
    }
    return seconds;
}

/* A rank's slowest thread, its fork server and its slowest worker follow one another. A mean over the ranks. */
static double elapsed_of(const struct profile *profile, const double *seconds)
{
    double sum = 0;
    FOR_RANKS(rank, profile) {
        double slowest[THREAD_OF_WORKER + 1] = {0}; /* by role */
        for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++)
            slowest[profile->threads[i].role] = larger(slowest[profile->threads[i].role], seconds[i]);
        sum += slowest[THREAD_OWN] + slowest[THREAD_OF_WORKER] + slowest[THREAD_WORKER];
    }
    return sum / profile->rank_count;
}

/* The sums over paths are cheap, but only bounds: each path has another slowest worker, and most are too short for a
 * sample of their preemption. */
static void tighten(const struct profile *profile, struct imports *imports)
{
    SCOPED double *all = NEW(double, profile->thread_count);
    FOR_PATHS(id, profile) {
        if (imports->outermost[id] != id)
            continue;
        double *seconds = new_work_row(profile, imports, id);
        imports->seconds[id] = smaller(imports->seconds[id], elapsed_of(profile, seconds));
        add_row_to(profile, all, 1, seconds);
    }
    imports->all = smaller(imports->all, elapsed_of(profile, all));
}

static bool is_only_in_workers(const struct profile *profile, def_id path)
{
    SCOPED double *visits = new_row(profile, profile->visits_metric, path);
    for (uint32_t i = 0; i < profile->thread_count; i++)
        if (visits[i] > 0 && profile->threads[i].role == THREAD_OWN)
            return false;
    return profile->worker_count > 0;
}

static const char *costliest_text(const struct profile *profile, const struct imports *imports, const size_t *order)
{
    enum { MOST_NAMED = 3 };
    const char *parts[MOST_NAMED];
    size_t count = 0;
    for (; count < MOST_NAMED && count < profile->path_count &&
           (!count || imports->seconds[order[count]] > imports->all / 20);
         count++)
        parts[count] = text_of("%s%s (%s)", profile->paths[order[count]].function->name + strlen(IMPORT_REGION),
                               is_only_in_workers(profile, (def_id)order[count]) ? " in workers" : "",
                               seconds_text(imports->seconds[order[count]]));
    return list_text(parts, count);
}

static struct finding finding_of(const struct profile *profile, const struct imports *imports)
{
    SCOPED size_t *order = falling_order(imports->seconds, profile->path_count);
    bool is_by_files = imports->in_files > imports->all / 3;
    return (struct finding){
        FINDING_SLOW_IMPORTS,
        (def_id)order[0],
        imports->all,
        text_of("Slow imports, led by %s", profile->paths[order[0]].function->name + strlen(IMPORT_REGION)),
        text_of("%s takes %s for %s, most for %s.%s", profile->rank_count > 1 ? "Each rank" : "The program",
                seconds_text(imports->all), counted(imports->modules, "import"),
                costliest_text(profile, imports, order),
                is_by_files ? text_of(" Finding and reading their files takes %s of that.",
                                      seconds_text(smaller(imports->in_files, imports->all)))
                            : ""),
        is_by_files
            ? "Put the environment on a local disk or into a container image, shorten PYTHONPATH, and fill "
              "__pycache__ beforehand (python3 -m compileall)."
            : "Import only what this run needs, inside the function that needs it, and move work out of modules' "
              "top levels. It is paid once a process, so a longer run makes it small.",
        .rank = NULL};
}

void find_slow_imports(struct search *search)
{
    const struct profile *profile = search->profile;
    struct imports imports = new_imports(profile);
    double least = larger(LEAST_SECONDS, LEAST_SHARE * profile->run_seconds);
    if (imports.all >= least)
        tighten(profile, &imports);
    if (imports.all >= least && report(search, finding_of(profile, &imports)))
        FOR_PATHS(id, profile)
            search->explained[id] = imports.outermost[id] == NO_ID ? search->explained[id] : 1;
    FREE_ALL(imports.outermost, imports.seconds);
}
