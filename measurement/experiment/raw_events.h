/* Raw events: the 32-bit words in which a thread keeps its trace until it becomes OTF2. The lowest two bits of an
 * event's first word give its form. Delays are ticks since the event before.
 *
 *   ENTER   16 bits region, 14 bits delay
 *   LEAVE   30 bits delay
 *   NARROW  8 bits event, 4 bits count, 18 bits delay; then a word for each field
 *   WIDE    8 bits event, 4 bits count; then two words for the time and for each field
 */
#pragma once

#include "vocabulary.h"

#include <stdbool.h>
#include <string.h>

enum raw_form { RAW_WIDE, RAW_ENTER, RAW_LEAVE, RAW_NARROW };
enum { RAW_MOST_FIELDS = 8, RAW_LONGEST = 4 + 8 * (1 + RAW_MOST_FIELDS) /* bytes */ };
enum { RAW_ENTER_REGIONS = 1 << 16, RAW_ENTER_SHIFT = 18, RAW_LEAVE_SHIFT = 2 /* of the delays */ };

static inline uint32_t raw_header(enum event event, size_t count)
{
    return (uint32_t)count << 10 | (uint32_t)event << 2;
}

/* Writes 1 + `count` words. False if the event does not fit that form. */
static inline bool raw_write_narrow(uint32_t *next, enum event event, uint64_t delay, const uint64_t *fields,
                                    size_t count)
{
    uint64_t all_fields = 0;
    *next = (uint32_t)delay << 14 | raw_header(event, count) | RAW_NARROW;
    for (size_t i = 0; i < count; i++) {
        all_fields |= fields[i];
        next[1 + i] = (uint32_t)fields[i];
    }
    return !(delay >> 18 | all_fields >> 32);
}

/* Gives the word after the event. */
static inline uint32_t *raw_write(uint32_t *next, enum event event, uint64_t time, uint64_t delay,
                                  const uint64_t *fields, size_t count)
{
    if (raw_write_narrow(next, event, delay, fields, count))
        return next + 1 + count;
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
    size_t count = word >> 10 & 0xf, size = (word & 3) == RAW_NARROW ? count : 2 + 2 * count;
    raw->event = word >> 2 & 0xff;
    if (count > RAW_MOST_FIELDS || raw->event >= EVENT_COUNT || size > (size_t)(end - next))
        return NULL;
    memset(raw->fields, 0, sizeof raw->fields);
    if ((word & 3) == RAW_NARROW) {
        raw->time += word >> 14;
        for (size_t i = 0; i < count; i++)
            raw->fields[i] = next[i];
    } else {
        memcpy(&raw->time, next, sizeof raw->time);
        memcpy(raw->fields, next + 2, count * sizeof raw->fields[0]);
    }
    return next + size;
}
