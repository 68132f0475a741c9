/* What happens before the program's first instruction. This is the only time at which the runtime may stop it. */
#include "clock.h"
#include "job/directory.h"
#include "job/ending.h"
#include "job/identity.h"
#include "job/snapshot.h"
#include "location.h"
#include "manifest.h"
#include "messages.h"
#include "modules.h"
#include "plugin_loader.h"
#include "regions.h"
#include "settings.h"

#include <string.h>
#include <sys/utsname.h>

static void print_settings(FILE *file, const void *unused)
{
    (void)unused;
    settings_print(file);
}

static void print_copy(FILE *file, const void *path)
{
    char bytes[4096];
    FILE *original = fopen(path, "re");
    for (size_t size; original && (size = fread(bytes, 1, sizeof bytes, original));)
        fwrite(bytes, 1, size, file);
    if (original)
        fclose(original);
}

static bool furnish_directory(struct problem *problem)
{
    struct utsname host;
    uname(&host);
    const char *hosts[] = {host.nodename};
    struct manifest manifest = {.status = STATUS_RUNNING,
                                .command = (const char *const *)snapshot_command(),
                                .start = (time_t)(clock_origin.nanoseconds / SECOND),
                                .ranks = job.size,
                                .hosts = {hosts, 1}};
    const char *directory = directory_name();
    return write_file(directory, FILE_SETTINGS, print_settings, NULL, problem) &&
           (!*settings.filter || write_file(directory, FILE_FILTER, print_copy, settings.filter, problem)) &&
           manifest_write(directory, &manifest, problem);
}

static bool start_measuring(const struct filter *filter, struct problem *problem)
{
    struct guard guard;
    guard_begin(&guard);
    plugin_locate();
    bool has_directory = directory_open(furnish_directory, problem);
    if (has_directory && filter) {
        regions_use_filter(filter);
        modules_use_filter(filter);
    }
    guard_end(&guard);
    if (!has_directory)
        return false;
    /* The experiment names this region after the program. */
    struct region *program = instr_region_define(&(struct instr_region_spec){.role = ROLE_ARTIFICIAL});
    if (!locations_start(program))
        return fail(problem, "no memory to start measuring");
    ending_prepare();
    return true;
}

static bool load_filter(const struct filter **filter, struct problem *problem)
{
    struct problem cause;
    if (*settings.filter && !(*filter = filter_load(settings.filter, &cause)))
        return fail(problem, "INSTR_FILTERING_FILE: %.900s", cause.text);
    return true;
}

/* glibc gives constructors the arguments of main. */
__attribute__((constructor)) static void start(int count, char **arguments)
{
    int error = errno;
    struct problem problem;
    static const struct filter *filter;
    job_identify();
    if (!settings_load(&problem) || !load_filter(&filter, &problem))
        refuse_to_start(&problem);
    clock_start();
    snapshot_note_command(count, arguments);
    if ((settings.profiling || settings.tracing) && !start_measuring(filter, &problem))
        refuse_to_start(&problem);
    settings_warn_of_unknown();
    errno = error;
}
