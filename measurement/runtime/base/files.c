#include "base/files.h"

#include "base/signal_mask.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int file_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

bool file_close(int file)
{
    return syscall(SYS_close, file) == 0;
}

off_t file_size(int file)
{
    return syscall(SYS_lseek, file, 0L, SEEK_END);
}

bool file_exists(int directory, const char *path)
{
    return syscall(SYS_faccessat, directory, path, F_OK) == 0;
}

bool file_status(const char *path, struct stat *status)
{
    return syscall(SYS_newfstatat, AT_FDCWD, path, status, 0) == 0;
}

bool file_rename(const char *from, const char *to)
{
#ifdef SYS_renameat
    return syscall(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to) == 0;
#else /* on the youngest CPUs */
    return syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0) == 0;
#endif
}

static bool copy_bytes(int source, int target)
{
    struct quiet quiet;
    quiet_begin(&quiet);
    long size;
    while ((size = syscall(SYS_sendfile, target, source, NULL, 1L << 30)) > 0 || (size < 0 && errno == EINTR)) {
    }
    quiet_end(&quiet);
    return size == 0;
}

bool file_copy(const char *from, const char *to, int flags)
{
    int source = file_open(from, O_RDONLY), target = source < 0 ? -1 : file_open(to, O_WRONLY | O_CREAT | flags);
    bool is_copied = target >= 0 && copy_bytes(source, target);
    is_copied &= target >= 0 && file_close(target);
    if (source >= 0)
        file_close(source);
    if (target >= 0 && !is_copied)
        file_remove(to);
    return is_copied;
}

bool file_move(const char *from, const char *to)
{
    if (file_rename(from, to))
        return true;
    bool is_copied = file_copy(from, to, O_TRUNC);
    if (is_copied)
        file_remove(from);
    return is_copied;
}

bool file_resize(int file, off_t size)
{
    struct quiet quiet;
    quiet_begin(&quiet);
    bool is_done = syscall(SYS_ftruncate, file, size) == 0;
    quiet_end(&quiet);
    return is_done;
}

bool file_remove(const char *path)
{
    int error = errno;
    bool removed = syscall(SYS_unlinkat, AT_FDCWD, path, 0) == 0;
    errno = error;
    return removed;
}

bool folder_make(const char *path)
{
    return syscall(SYS_mkdirat, AT_FDCWD, path, 0777) == 0;
}

bool file_read(int directory, const char *path, char *text, size_t capacity)
{
    int file = (int)syscall(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = syscall(SYS_read, file, text, capacity - 1);
    file_close(file);
    text[size < 0 ? 0 : size] = '\0';
    return size >= 0;
}

static uint64_t blocks_written;

uint64_t files_blocks_written(void)
{
    return __atomic_load_n(&blocks_written, __ATOMIC_RELAXED);
}

void files_forget_blocks(void)
{
    blocks_written = 0;
}

static uint64_t blocks_of_thread(void)
{
    struct rusage usage = {0};
    syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_oublock;
}

bool file_write_at(int file, const void *bytes, size_t size, off_t offset)
{
    uint64_t blocks_before = blocks_of_thread();
    struct quiet quiet;
    quiet_begin(&quiet);
    size_t done = 0;
    while (done < size) {
        ssize_t written = syscall(SYS_pwrite64, file, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            break;
    }
    quiet_end(&quiet);
    __atomic_fetch_add(&blocks_written, blocks_of_thread() - blocks_before, __ATOMIC_RELAXED);
    return done == size;
}

bool file_claim(const char *path)
{
    int file = file_open(path, O_WRONLY | O_CREAT | O_EXCL);
    return file >= 0 && file_close(file);
}

static unsigned kept_count;

/* Uses a high descriptor, as some programs rely on the low numbers. */
bool kept_open(struct kept_file *kept, const char *path, int flags)
{
    enum { HIGH_DESCRIPTOR = 500, SHARE = 4 };
    kept_close(kept);
    struct rlimit64 limit = {0};
    syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    errno = EMFILE;
    int file = __atomic_load_n(&kept_count, __ATOMIC_RELAXED) < limit.rlim_cur / SHARE ? file_open(path, flags) : -1;
    if (file < 0)
        return false;
    long lowest = limit.rlim_cur / 2 < HIGH_DESCRIPTOR ? (long)limit.rlim_cur / 2 : HIGH_DESCRIPTOR;
    struct stat status;
    int high = syscall(SYS_fstat, file, &status) == 0 ? (int)syscall(SYS_fcntl, file, F_DUPFD_CLOEXEC, lowest) : -1;
    file_close(file);
    if (high < 0)
        return false;
    __atomic_fetch_add(&kept_count, 1, __ATOMIC_RELAXED);
    *kept = (struct kept_file){high, status.st_dev, status.st_ino};
    return true;
}

static bool is_still_ours(const struct kept_file *kept, struct stat *status)
{
    return kept->file && syscall(SYS_fstat, kept->file, status) == 0 && status->st_dev == kept->device &&
           status->st_ino == kept->inode;
}

bool kept_is_open(const struct kept_file *kept)
{
    struct stat status;
    return is_still_ours(kept, &status) && status.st_nlink;
}

void kept_close(struct kept_file *kept)
{
    struct stat status;
    if (is_still_ours(kept, &status))
        file_close(kept->file);
    if (kept->file)
        __atomic_fetch_sub(&kept_count, 1, __ATOMIC_RELAXED);
    kept->file = 0;
}

void files_lift_limit(void)
{
    int error = errno;
    struct rlimit64 limit;
    if (syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0)
        syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &(struct rlimit64){limit.rlim_max, limit.rlim_max}, NULL);
    errno = error;
}
