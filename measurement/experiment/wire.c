#include "wire.h"

#include "array.h"

#include <string.h>

static void make_room(struct writer *writer, size_t wanted)
{
    if (writer->drain) {
        writer->failed = !writer->drain(writer);
        writer->size = 0;
    } else {
        writer->failed = !array_reserve(&writer->bytes, &writer->capacity, writer->size + wanted, 1);
    }
}

void put_raw(struct writer *writer, const void *bytes, size_t size)
{
    const char *next = bytes;
    while (size && !writer->failed) {
        size_t room = writer->capacity - writer->size;
        size_t piece = size < room ? size : room;
        if (!piece) {
            make_room(writer, size);
            continue;
        }
        memcpy(writer->bytes + writer->size, next, piece);
        writer->size += piece;
        next += piece;
        size -= piece;
    }
}

void put_number(struct writer *writer, uint64_t number)
{
    unsigned char bytes[10];
    size_t size = 0;
    for (; number > 0x7f; number >>= 7)
        bytes[size++] = (unsigned char)(number | 0x80);
    bytes[size++] = (unsigned char)number;
    put_raw(writer, bytes, size);
}

void put_numbers(struct writer *writer, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_number(writer, numbers[i]);
}

void put_bytes(struct writer *writer, const void *bytes, size_t size)
{
    put_number(writer, size);
    put_raw(writer, bytes, size);
    put_raw(writer, "", 1);
}

void put_text(struct writer *writer, const char *text)
{
    put_bytes(writer, text, text ? strlen(text) : 0);
}

struct reader reader_of(const void *bytes, size_t size)
{
    const unsigned char *start = bytes;
    return (struct reader){start, size ? start + size : start, false};
}

static uint64_t give_up(struct reader *reader)
{
    reader->failed = true;
    reader->next = reader->end;
    return 0;
}

uint64_t get_number(struct reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
        unsigned char byte = *reader->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return give_up(reader);
}

uint64_t get_below(struct reader *reader, uint64_t limit)
{
    uint64_t number = get_number(reader);
    return number < limit ? number : give_up(reader);
}

const char *get_bytes(struct reader *reader, size_t *size)
{
    *size = get_number(reader);
    if (reader->failed || *size >= (size_t)(reader->end - reader->next) || reader->next[*size]) {
        *size = give_up(reader);
        return "";
    }
    const char *bytes = (const char *)reader->next;
    reader->next += *size + 1;
    return bytes;
}

const char *get_text(struct reader *reader)
{
    size_t size;
    return get_bytes(reader, &size);
}
