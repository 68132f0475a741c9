#include "job/upkeep.h"

#include "clock.h"
#include "files.h"
#include "job/directory.h"
#include "job/identity.h"
#include "safe_text.h"

#include <errno.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LOCKING_RANKS = 64,    /* enough to show life; more would burden the file system */
    HIGH_DESCRIPTOR = 500, /* out of the way of programs that count on low numbers */
    RESERVE_BYTES = 128 << 10,
    SHARE_LEFT_FREE = 20, /* of the disk, up to the next */
    MOST_LEFT_FREE = 256 << 20,
    PATIENCE_MILLISECONDS = 1000,
};

static struct lock lock;
static bool was_lost, is_being_written, is_written;
static struct timespec written_identity;

typedef char job_text[32];

/* Once the files are written it is no longer the id that a later program of the same launch would look for. */
static void describe_job(job_text text)
{
    format_text(text, sizeof(job_text), "%x-%x%s\n", (unsigned)(job.id >> 32), (unsigned)job.id,
                is_written ? " late" : "");
}

enum ownership directory_owner(int directory, const char *job_file)
{
    job_text owner, ours;
    describe_job(ours);
    if (!file_read(directory, job_file, owner, sizeof owner))
        return OWNER_NONE;
    return strcmp(owner, ours) == 0 ? OWNER_US : OWNER_OTHER;
}

/* The lock belongs to the descriptor, as one of the process would go whenever the file is read and closed.
 * Without locks in the file system a running job looks like a dead one, and is renamed like any earlier experiment. */
static void keep_lock(int file)
{
    int high = (int)syscall(SYS_fcntl, file, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high >= 0)
        file_close(file);
    syscall(SYS_fcntl, high >= 0 ? high : file, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

void directory_show_life(void)
{
    char path[PATH_MAX];
    int file = job.rank < LOCKING_RANKS && directory_path(path, FILE_JOB) ? file_open(path, O_RDONLY) : -1;
    if (file >= 0)
        keep_lock(file);
}

bool directory_take(void)
{
    char path[PATH_MAX], draft[PATH_MAX];
    job_text text;
    describe_job(text);
    if (!directory_path(path, FILE_JOB) || !directory_path(draft, FILE_JOB ".%u", job.rank))
        return false;
    int file = file_open(draft, O_RDWR | O_CREAT);
    if (file < 0)
        return false;
    if (!file_write_at(file, text, strlen(text), 0)) {
        file_close(file);
        return false;
    }
    keep_lock(file);
    return file_rename(draft, path);
}

void directory_step_aside(void)
{
    char aside[PATH_MAX];
    format_text(aside, sizeof aside, "%s-%x", directory_name(), (unsigned)job.id);
    directory_move_to(aside);
}

/* Nothing rewrites the record of the settings, so its time tells one experiment from the next of the same name. */
static struct timespec identity(void)
{
    char path[PATH_MAX];
    struct stat status = {0};
    if (directory_path(path, FILE_SETTINGS))
        syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return status.st_mtim;
}

void directory_note_writing(bool has_begun)
{
    poke(is_being_written, has_begun);
}

void directory_note_written(void)
{
    written_identity = identity();
    is_written = true;
}

static bool make_again(void)
{
    char work[PATH_MAX];
    folder_make(directory_name());
    return directory_path(work, WORK_DIRECTORY) && (folder_make(work) || errno == EEXIST) && directory_take();
}

static enum ownership owner_now(void)
{
    char path[PATH_MAX];
    return directory_path(path, FILE_JOB) ? directory_owner(AT_FDCWD, path) : OWNER_NONE;
}

static bool has_manifest(void)
{
    char path[PATH_MAX];
    return directory_path(path, FILE_MANIFEST) && file_exists(AT_FDCWD, path);
}

static bool mend(void)
{
    for (int moves = 0; moves < 2; moves++) {
        /* In this order: a rank that makes the directory again writes the job file first. */
        bool is_experiment = has_manifest();
        enum ownership owner = owner_now();
        if (owner == OWNER_US || (owner == OWNER_NONE && errno != ENOENT))
            return owner == OWNER_US;
        if (is_written) {
            struct timespec now = identity();
            return memcmp(&now, &written_identity, sizeof now) == 0 && make_again();
        }
        if (peek(is_being_written) && is_experiment && owner == OWNER_NONE)
            return make_again();
        poke(was_lost, true);
        if (owner == OWNER_NONE && !is_experiment)
            return make_again();
        directory_step_aside();
    }
    errno = EEXIST;
    return false;
}

bool directory_upkeep(void)
{
    if (owner_now() == OWNER_US)
        return true;
    if (!lock_take_within(&lock, PATIENCE_MILLISECONDS))
        return false;
    bool mended = mend();
    lock_release(&lock);
    return mended;
}

bool directory_was_lost(void)
{
    return peek(was_lost);
}

void directory_hold_reserve(void)
{
    char path[PATH_MAX];
    int file = directory_path(path, FILE_RESERVE) ? file_open(path, O_WRONLY | O_CREAT) : -1;
    if (file < 0)
        return;
    syscall(SYS_fallocate, file, FALLOC_FL_KEEP_SIZE, 0L, (long)RESERVE_BYTES);
    file_close(file);
}

void directory_free_reserve(void)
{
    char path[PATH_MAX];
    if (directory_path(path, FILE_RESERVE))
        file_remove(path);
}

bool directory_has_room(uint64_t bytes)
{
    struct statfs disk;
    if (syscall(SYS_statfs, directory_name(), &disk) != 0 || !disk.f_blocks)
        return true;
    uint64_t left_free = disk.f_blocks * (uint64_t)disk.f_bsize / SHARE_LEFT_FREE;
    return disk.f_bavail * (uint64_t)disk.f_bsize > bytes + (left_free < MOST_LEFT_FREE ? left_free : MOST_LEFT_FREE);
}
