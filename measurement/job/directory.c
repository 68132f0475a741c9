/* No lock is held while an earlier experiment is renamed: every process derives the same new name from it, so only one
 * rename can succeed. Making the work directory inside is the claim that only one process wins, and the job file in
 * there tells the others whose it is. Processes keep a lock on that file, which shows that the job is alive. */
#include "job/directory.h"

#include "array.h"
#include "clock.h"
#include "files.h"
#include "hash.h"
#include "job/identity.h"
#include "messages.h"
#include "settings.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_PREFIX "instr-"
#define SHORT_ID "%08" PRIx32
#define JOB_TEXT "%016" PRIx64 "\n"

enum {
    PAUSE = 2 * MILLISECOND,
    PATIENCE = 5000,       /* pauses, after which whoever we wait for counts as dead */
    LOCKING_RANKS = 64,    /* enough to show life; more would burden the file system */
    SPARE_ROOM = 96,       /* in a path, for suffixes and the files inside */
    HIGH_DESCRIPTOR = 500, /* out of the way of programs that count on low numbers */
};

enum state { ABSENT, EMPTY, BEING_MADE, OURS, IN_USE, EARLIER, FOREIGN, UNREADABLE };

static char current[PATH_MAX];

const char *directory_name(void)
{
    return current;
}

bool directory_path(char path[PATH_MAX], const char *format, ...)
{
    int size = snprintf(path, PATH_MAX, "%s/", current);
    if (!*current || size >= PATH_MAX)
        return false;
    va_list arguments;
    va_start(arguments, format);
    size += vsnprintf(path + size, (size_t)(PATH_MAX - size), format, arguments);
    va_end(arguments);
    return size < PATH_MAX;
}

static void append_stamp(char name[PATH_MAX], time_t when, uint64_t id)
{
    struct tm local;
    size_t size = strlen(name);
    size += strftime(name + size, PATH_MAX - size, "%Y%m%d_%H%M_", localtime_r(&when, &local));
    snprintf(name + size, PATH_MAX - size, SHORT_ID, (uint32_t)id);
}

static bool find_default_name(char name[PATH_MAX])
{
    char suffix[16];
    snprintf(suffix, sizeof suffix, "_" SHORT_ID, (uint32_t)job.id);
    DIR *listing = opendir(".");
    const struct dirent *entry = NULL;
    while (listing && (entry = readdir(listing))) {
        const char *last = strrchr(entry->d_name, '_');
        if (strncmp(entry->d_name, DEFAULT_PREFIX, strlen(DEFAULT_PREFIX)) == 0 && last && strcmp(last, suffix) == 0) {
            snprintf(name, PATH_MAX, "%s", entry->d_name);
            break;
        }
    }
    if (listing)
        closedir(listing);
    return entry;
}

/* The ranks' clocks may show different minutes, so one rank names the directory and the others look for its id. */
static void choose_default_name(char name[PATH_MAX])
{
    snprintf(name, PATH_MAX, DEFAULT_PREFIX);
    append_stamp(name, time(NULL), job.id);
    char token[32];
    snprintf(token, sizeof token, ".instr-%" PRIx64, job.id);
    for (int pauses = 0; job.size != 1 && pauses < PATIENCE && !find_default_name(name); pauses++) {
        if (file_claim(token)) {
            if (!find_default_name(name))
                mkdir(name, 0777);
            unlink(token);
            return;
        }
        if (errno != EEXIST)
            return;
        clock_sleep(PAUSE);
    }
}

/* Absolute, as the program may change its directory, and through links, so that a link's target is what gets renamed.
 */
static bool choose_name(char name[PATH_MAX])
{
    char given[PATH_MAX], here[PATH_MAX] = "";
    if (*settings.directory)
        snprintf(given, sizeof given, "%s", settings.directory);
    else
        choose_default_name(given);
    for (size_t size = strlen(given); size > 1 && given[size - 1] == '/';)
        given[--size] = '\0';
    if (!realpath(given, name)) {
        if (*given != '/' && !getcwd(here, sizeof here))
            return false;
        if (snprintf(name, PATH_MAX, "%s%s%s", here, *here ? "/" : "", given) < 0)
            return false;
    }
    errno = ENAMETOOLONG;
    return strlen(name) < PATH_MAX - SPARE_ROOM;
}

static bool is_empty(DIR *listing)
{
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return false;
    return true;
}

static bool holds(int directory, const char *name)
{
    return faccessat(directory, name, F_OK, 0) == 0;
}

static bool is_locked(int directory)
{
    struct flock lock = {.l_type = F_WRLCK};
    int file = openat(directory, FILE_JOB, O_RDONLY | O_CLOEXEC);
    bool locked = file >= 0 && fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (file >= 0)
        close(file);
    return locked;
}

static enum state classify(DIR *listing, bool patient)
{
    int directory = dirfd(listing);
    if (is_empty(listing))
        return EMPTY;
    char owner[32], ours[32];
    snprintf(ours, sizeof ours, JOB_TEXT, job.id);
    bool has_owner = file_read(directory, FILE_JOB, owner, sizeof owner);
    if (has_owner && strcmp(owner, ours) == 0)
        return OURS;
    if (has_owner && is_locked(directory))
        return IN_USE;
    if (!has_owner && patient && holds(directory, WORK_DIRECTORY))
        return BEING_MADE;
    bool has_settings = holds(directory, FILE_SETTINGS) || holds(directory, "scorep.cfg");
    return has_settings && holds(directory, FILE_MANIFEST) ? EARLIER : FOREIGN;
}

/* Everything is read through one descriptor, as another process may rename the directory meanwhile. */
static enum state examine(const char *name, bool patient, struct stat *manifest)
{
    DIR *listing = opendir(name);
    if (!listing)
        return errno == ENOENT ? ABSENT : UNREADABLE;
    enum state state = classify(listing, patient);
    if (state == EARLIER && fstatat(dirfd(listing), FILE_MANIFEST, manifest, 0) != 0)
        state = FOREIGN;
    closedir(listing);
    return state;
}

static bool rename_earlier(const char *name, const struct stat *manifest)
{
    char aside[PATH_MAX];
    snprintf(aside, sizeof aside, "%.*s-", PATH_MAX - SPARE_ROOM / 2, name);
    append_stamp(aside, manifest->st_mtime, hash_number(manifest->st_ino, (uint64_t)manifest->st_mtim.tv_nsec));
    return rename(name, aside) == 0 || errno == ENOENT || errno == ENOTEMPTY || errno == EEXIST;
}

/* Without locks in the file system a running job looks like a dead one, and is renamed like any earlier experiment. */
static void keep_lock(int file)
{
    int high = fcntl(file, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high >= 0)
        close(file);
    fcntl(high >= 0 ? high : file, F_SETLK, &(struct flock){.l_type = F_RDLCK});
}

static bool write_job_file(void)
{
    char path[PATH_MAX], draft[PATH_MAX], text[32];
    directory_path(path, FILE_JOB);
    directory_path(draft, FILE_JOB DRAFT_SUFFIX);
    int file = open(draft, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || !file_write_at(file, text, (size_t)snprintf(text, sizeof text, JOB_TEXT, job.id), 0))
        return false;
    keep_lock(file);
    return rename(draft, path) == 0;
}

/* False if the rank is taken: by an earlier program of the same launch, or by the one that started this process. */
static bool claim_rank(bool is_maker)
{
    char path[PATH_MAX];
    directory_path(path, FILE_SNAPSHOT, job.rank);
    if (!file_claim(path) && errno == EEXIST)
        return false;
    directory_path(path, FILE_JOB);
    int file = !is_maker && job.rank < LOCKING_RANKS ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0)
        keep_lock(file);
    return true;
}

static bool cannot(struct problem *problem, const char *verb, const char *name)
{
    return fail(problem, "cannot %s the experiment directory '%s' (INSTR_EXPERIMENT_DIRECTORY): %s", verb, name,
                strerror(errno));
}

static bool settle(bool (*furnish)(struct problem *problem), const char *wanted, struct problem *problem)
{
    for (int pauses = 0, tries = 0; tries < 2 * PATIENCE; tries++) {
        struct stat manifest;
        char work[PATH_MAX];
        switch (examine(current, pauses < PATIENCE, &manifest)) {
        case ABSENT:
            if (mkdir(current, 0777) != 0 && (errno != EEXIST || tries > PATIENCE))
                return cannot(problem, "make", current);
            break;
        case EMPTY:
            directory_path(work, WORK_DIRECTORY);
            if (mkdir(work, 0777) == 0)
                return furnish(problem) && claim_rank(true) &&
                       (write_job_file() || cannot(problem, "write to", current));
            if (errno != EEXIST)
                return cannot(problem, "write to", current);
            break;
        case BEING_MADE:
            clock_sleep(PAUSE);
            pauses++;
            break;
        case OURS:
            if (claim_rank(false))
                return true;
            job_stand_alone();
            break;
        case IN_USE:
            snprintf(current, sizeof current, "%.*s-" SHORT_ID, PATH_MAX - SPARE_ROOM, wanted, (uint32_t)job.id);
            break;
        case EARLIER:
            if (!rename_earlier(current, &manifest))
                return cannot(problem, "rename the earlier experiment in", current);
            break;
        case FOREIGN:
            return fail(problem,
                        "'%s' holds files that are no experiment, so it is left alone; set "
                        "INSTR_EXPERIMENT_DIRECTORY to a new or empty directory",
                        current);
        case UNREADABLE:
            return cannot(problem, "use", current);
        }
    }
    errno = EBUSY;
    return cannot(problem, "make", current);
}

bool directory_open(bool (*furnish)(struct problem *problem), struct problem *problem)
{
    char wanted[PATH_MAX];
    if (!choose_name(wanted))
        return cannot(problem, "make", settings.directory);
    memcpy(current, wanted, sizeof current);
    if (!settle(furnish, wanted, problem))
        return false;
    if (strcmp(current, wanted) != 0)
        instr_warn("a running job uses '%s', so this one writes to '%s'", wanted, current);
    return true;
}

void directory_move_to(const char *name)
{
    snprintf(current, sizeof current, "%s", name);
}

void directory_discard(const char *name)
{
    char snapshot[32];
    snprintf(snapshot, sizeof snapshot, FILE_SNAPSHOT, 0U);
    const char *files[] = {snapshot, FILE_JOB, FILE_FILTER, FILE_SETTINGS, FILE_MANIFEST};
    int directory = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return;
    for (size_t i = 0; i < LENGTH(files); i++)
        unlinkat(directory, files[i], 0);
    unlinkat(directory, WORK_DIRECTORY, AT_REMOVEDIR);
    close(directory);
    rmdir(name);
}
