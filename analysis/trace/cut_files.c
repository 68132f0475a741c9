/* The little of OTF2's encoding that it takes to tell where a file stops being whole. */
#include "source.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { END_OF_CHUNK, END_OF_BUFFER, END_OF_FILE, CHUNK_HEADER, TIMESTAMP = 5, ATTRIBUTES, LONG_RECORD = 0xff };
enum { LITTLE_ENDIAN_MARK = 0x42, HEADER_SIZE = 18 };

/* Reads what follows the last multiple of `unit`, or the last `unit` bytes. Gives their number, or -1. */
static ssize_t read_tail(const char *path, unsigned char *bytes, size_t unit, bool is_aligned, off_t *offset)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return -1;
    ssize_t size = -1;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        off_t whole =
            is_aligned ? (status.st_size - HEADER_SIZE) / (off_t)unit * (off_t)unit : status.st_size - (off_t)unit;
        *offset = whole > 0 ? whole : 0;
        size = pread(file, bytes, unit, *offset);
    }
    close(file);
    return size;
}

enum file_state file_state(const char *path)
{
    unsigned char tail[2];
    off_t offset;
    ssize_t size = read_tail(path, tail, sizeof tail, false, &offset);
    if (size < 0)
        return FILE_MISSING;
    return size == sizeof tail && tail[0] == END_OF_FILE && tail[1] == END_OF_BUFFER ? FILE_WHOLE : FILE_CUT;
}

static uint64_t number_at(const unsigned char *chunk, size_t offset)
{
    uint64_t number;
    memcpy(&number, chunk + offset, sizeof number);
    return chunk[1] == LITTLE_ENDIAN_MARK ? le64toh(number) : be64toh(number);
}

/* A record is its type, its length and its fields. Those of one number have no length, but a number starts with its. */
static uint64_t count_in_chunk(const unsigned char *chunk, size_t size)
{
    uint64_t count = number_at(chunk, 2) - 1;
    for (size_t at = HEADER_SIZE; at + 2 <= size && chunk[at] >= TIMESTAMP;) {
        unsigned type = chunk[at];
        uint64_t length = type == TIMESTAMP ? sizeof(uint64_t) - 1 : chunk[at + 1];
        at += 2;
        if (length == LONG_RECORD) {
            if (size - at < sizeof length || number_at(chunk, at) > size)
                break;
            length = number_at(chunk, at) + sizeof length;
        }
        at += length;
        count += at <= size && type > ATTRIBUTES;
    }
    return count;
}

uint64_t count_whole_events(const char *path, uint64_t chunk_size)
{
    unsigned char *chunk = malloc(chunk_size);
    off_t offset;
    ssize_t size = chunk ? read_tail(path, chunk, chunk_size, true, &offset) : -1;
    uint64_t count = size >= HEADER_SIZE && chunk[0] == CHUNK_HEADER ? count_in_chunk(chunk, size) : 0;
    free(chunk);
    return count;
}
