#include "experiment.h"

#include "layout.h"
#include "read_limits.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A few bytes of JSON can take hundreds in memory, so the file's size is no cap. */
static size_t json_allocated;
#define MOST_JSON_MEMORY ((size_t)MOST_RUN_MEMORY_MEBIBYTES << 20)

static void *allocate_within_limit(size_t size)
{
    enum { MALLOC_OVERHEAD = 16 };
    json_allocated += size + MALLOC_OVERHEAD;
    return json_allocated > MOST_JSON_MEMORY ? NULL : malloc(size);
}

static bool load_run(struct experiment *experiment, const char *path, struct problem *problem)
{
    json_error_t error;
    json_allocated = 0;
    json_set_alloc_funcs(allocate_within_limit, free);
    experiment->run = json_load_file(path, 0, &error);
    json_set_alloc_funcs(malloc, free);
    if (json_allocated > MOST_JSON_MEMORY)
        return fail(problem, "%s: it needs more than the limit of %d MiB of memory", path, MOST_RUN_MEMORY_MEBIBYTES);
    if (experiment->run)
        return true;
    return error.line > 0 ? fail(problem, "%s:%d: damaged: %s", path, error.line, error.text)
                          : fail(problem, "%s: %s", path, error.text);
}

static bool path_in(const struct experiment *experiment, const char *name, char path[PATH_MAX], struct problem *problem)
{
    return snprintf(path, PATH_MAX, "%s/%s", experiment->directory, name) < PATH_MAX ||
           fail(problem, "%s: %s", experiment->directory, strerror(ENAMETOOLONG));
}

static bool read_run(struct experiment *experiment, struct problem *problem)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_in(experiment, FILE_RUN, path, problem))
        return false;
    if (stat(path, &status) != 0)
        return errno == ENOENT || fail(problem, "%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(problem, "%s: not a regular file", path);
    if (status.st_size > (off_t)MOST_RUN_MEBIBYTES << 20)
        return fail(problem, "%s: larger than the limit of %d MiB", path, MOST_RUN_MEBIBYTES);
    if (!load_run(experiment, path, problem))
        return false;
    json_int_t version = json_integer_value(json_object_get(experiment->run, "format_version"));
    if (version > RUN_FORMAT_VERSION)
        return fail(problem, "%s: format version %lld needs a newer instr; release %s reads up to version %d", path,
                    (long long)version, INSTR_VERSION, RUN_FORMAT_VERSION);
    return version > 0 || fail(problem, "%s: not written by instr: it has no format_version", path);
}

static bool open_directory(struct experiment *experiment, struct problem *problem)
{
    char path[PATH_MAX];
    if (!read_run(experiment, problem) || !path_in(experiment, FILE_PROFILE, path, problem))
        return false;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return fail(problem, "%s holds no " FILE_PROFILE "%s", experiment->directory,
                    experiment->run ? ": was it measured with INSTR_ENABLE_PROFILING=false?"
                                    : "; name an experiment directory or a .cubex file");
    experiment->profile = cubex_open(path, problem);
    return experiment->profile;
}

static bool stands_for_its_directory(const char *path)
{
    const char *slash = strrchr(path, '/'), *suffix = strrchr(path, '.');
    return strcmp(slash ? slash + 1 : path, FILE_PROFILE) == 0 || (suffix && strcmp(suffix, ".otf2") == 0);
}

bool experiment_open(struct experiment *experiment, const char *path, struct problem *problem)
{
    *experiment = (struct experiment){0};
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(problem, "%s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode) && !stands_for_its_directory(path)) {
        experiment->profile = cubex_open(path, problem);
        return experiment->profile;
    }
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    experiment->directory = strdup(S_ISDIR(status.st_mode) ? path : dirname(copy));
    bool ok = experiment->directory ? open_directory(experiment, problem) : fail(problem, "out of memory");
    if (!ok)
        experiment_close(experiment);
    return ok;
}

void experiment_close(struct experiment *experiment)
{
    cubex_close(experiment->profile);
    json_decref(experiment->run);
    free(experiment->directory);
    *experiment = (struct experiment){0};
}

const char *run_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

const char *experiment_status(const struct experiment *experiment)
{
    const char *status = run_text(experiment->run, "status");
    return *status ? status : "complete";
}
