#include "files.h"

#include "quiet.h"

#include <errno.h>
#include <unistd.h>

bool file_read(int directory, const char *path, char *text, size_t capacity)
{
    int file = openat(directory, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, capacity - 1);
    close(file);
    text[size < 0 ? 0 : size] = '\0';
    return size >= 0;
}

bool file_write_at(int file, const void *bytes, size_t size, off_t offset)
{
    struct quiet quiet;
    quiet_begin(&quiet);
    size_t done = 0;
    while (done < size) {
        ssize_t written = pwrite(file, (const char *)bytes + done, size - done, offset + (off_t)done);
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
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file >= 0 && close(file) == 0;
}
