#include "job/furnish.h"

#include "clock.h"
#include "files.h"
#include "job/directory.h"
#include "job/identity.h"
#include "job/snapshot.h"
#include "job/upkeep.h"
#include "manifest.h"
#include "settings.h"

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

bool furnish_settings(struct problem *problem)
{
    char path[PATH_MAX];
    if (directory_path(path, FILE_SETTINGS) && file_exists(AT_FDCWD, path))
        return true;
    return write_file(directory_name(), FILE_SETTINGS, print_settings, NULL, problem) &&
           (!*settings.filter || write_file(directory_name(), FILE_FILTER, print_copy, settings.filter, problem));
}

bool furnish_directory(struct problem *problem)
{
    const char *hosts[] = {snapshot_host()};
    struct manifest manifest = {.status = STATUS_RUNNING,
                                .command = (const char *const *)snapshot_command(),
                                .start = (time_t)(clock_origin.nanoseconds / SECOND),
                                .ranks = job.size,
                                .hosts = {hosts, 1}};
    if (!furnish_settings(problem) || !manifest_write(directory_name(), &manifest, problem))
        return false;
    directory_hold_reserve();
    return true;
}
