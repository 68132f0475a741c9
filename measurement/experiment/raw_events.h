/* Raw events: the 32-bit words in which a thread keeps its trace until it becomes OTF2. The lowest two bits of an
 * event's first word give its form. Delays are ticks since the event before.
 *
 *   ENTER   16 bits region, 14 bits delay
 *   LEAVE   30 bits delay
 *   NARROW  7 bits event, 1 bit RAW_HALVES, 4 bits count, 18 bits delay; then a word for each field, but with
 *           RAW_HALVES only half a word for each of the first four
 *   WIDE    7 bits event, 1 bit unused, 4 bits count; then two words for the time and for each field
 */
#pragma once

#include "vocabulary.h"

#include <stdbool.h>
#include <string.h>

enum raw_form { RAW_WIDE, RAW_ENTER, RAW_LEAVE, RAW_NARROW };
enum { RAW_MOST_FIELDS = 8, RAW_LONGEST = 4 + 8 * (1 + RAW_MOST_FIELDS) /* bytes */ };
enum { RAW_ENTER_REGIONS = 1 << 16, RAW_ENTER_SHIFT = 18, RAW_LEAVE_SHIFT = 2 /* of the delays */ };
enum { RAW_HALVES = 1 << 9 };
_Static_assert(EVENT_COUNT <= RAW_HALVES >> 2, "an event's code has 7 bits");

typedef uint16_t __attribute__((may_alias)) raw_half;

static inline uint32_t raw_header(enum event event, size_t count)
{
    return (uint32_t)count << 10 | (uint32_t)event << 2;
}

/* In the narrow form. Gives the word after the event, or NULL if it does not fit that form. */
static inline __attribute__((always_inline)) uint32_t *
raw_write_briefly(uint32_t *next, enum event event, uint64_t delay, const uint64_t *fields, size_t count)
{
    if (delay >> 18)
        return NULL;
    uint32_t header = (uint32_t)delay << 14 | raw_header(event, count) | RAW_NARROW;
    size_t i = 0;
    if (count >= 4 && (fields[0] | fields[1] | fields[2] | fields[3]) <= UINT16_MAX) {
        *next++ = header | RAW_HALVES;
#pragma GCC unroll 4
        for (; i < 4; i++)
            ((raw_half *)next)[i] = (uint16_t)fields[i];
        next += 2;
    } else {
        *next++ = header;
    }
    for (; i < count; i++) {
        if (fields[i] >> 32)
            return NULL;
        *next++ = (uint32_t)fields[i];
    }
    return next;
}

/* Gives the word after the event. */
static inline uint32_t *raw_write(uint32_t *next, enum event event, uint64_t time, uint64_t delay,
                                  const uint64_t *fields, size_t count)
{
    uint32_t *after = raw_write_briefly(next, event, delay, fields, count);
    if (after)
        return after;
    *next = raw_header(event, count) | RAW_WIDE;
    memcpy(next + 1, &time, sizeof time);
    for (size_t i = 0; i < count; i++)
        memcpy(next + 3 + 2 * i, &fields[i], sizeof fields[i]);
    return next + 3 + 2 * count;
}

struct raw_event {
    unsigned event;
    uint64_t time; /* kept from one event to the next */
    uint64_t fields[RAW_MOST_FIELDS];
};

/* Gives the word after the event, or NULL if it is damaged or does not end before `end`. */
static inline const uint32_t *raw_read(const uint32_t *next, const uint32_t *end, struct raw_event *raw)
{
    uint32_t word = *next++;
    if ((word & 3) == RAW_ENTER) {
        raw->event = EVENT_ENTER;
        raw->fields[0] = word >> 2 & (RAW_ENTER_REGIONS - 1);
        raw->time += word >> RAW_ENTER_SHIFT;
        return next;
    }
    if ((word & 3) == RAW_LEAVE) {
        raw->event = EVENT_LEAVE;
        raw->time += word >> RAW_LEAVE_SHIFT;
        return next;
    }
    size_t count = word >> 10 & 0xf, halves = word & RAW_HALVES ? 4 : 0;
    size_t size = (word & 3) == RAW_NARROW ? count - halves / 2 : 2 + 2 * count;
    raw->event = word >> 2 & 0x7f;
    if (count > RAW_MOST_FIELDS || count < halves || raw->event >= EVENT_COUNT || size > (size_t)(end - next))
        return NULL;
    memset(raw->fields, 0, sizeof raw->fields);
    if ((word & 3) == RAW_NARROW) {
        raw->time += word >> 14;
#pragma GCC unroll 4
        for (size_t i = 0; i < halves; i++)
            raw->fields[i] = ((const raw_half *)next)[i];
        for (size_t i = halves; i < count; i++)
            raw->fields[i] = next[i - halves / 2];
    } else {
        memcpy(&raw->time, next, sizeof raw->time);
        memcpy(raw->fields, next + 2, count * sizeof raw->fields[0]);
    }
    return next + size;
}
