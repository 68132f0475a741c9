#include "files.h"

#include "signal_mask.h"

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

bool file_rename(const char *from, const char *to)
{
    return syscall(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to) == 0;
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

bool file_write_at(int file, const void *bytes, size_t size, off_t offset)
{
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
    return done == size;
}

bool file_claim(const char *path)
{
    int file = file_open(path, O_WRONLY | O_CREAT | O_EXCL);
    return file >= 0 && file_close(file);
}

void files_lift_limit(void)
{
    int error = errno;
    struct rlimit64 limit;
    if (syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0)
        syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &(struct rlimit64){limit.rlim_max, limit.rlim_max}, NULL);
    errno = error;
}
