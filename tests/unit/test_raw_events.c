#include "array.h"
#include "raw_events.h"
#include "unit.h"

enum { EARLIER = 1000 };

/* Gives the words that the event takes. */
static size_t round_trip(uint64_t delay, const uint64_t *fields, size_t count)
{
    uint32_t words[RAW_LONGEST / sizeof(uint32_t)];
    const uint32_t *end = raw_write(words, EVENT_COUNT - 1, EARLIER + delay, delay, fields, count);
    struct raw_event raw = {.time = EARLIER};
    CU_ASSERT(end == words + 1 || !raw_read(words, end - 1, &raw));
    CU_ASSERT_PTR_EQUAL(raw_read(words, end, &raw), end);
    CU_ASSERT(raw.event == EVENT_COUNT - 1 && raw.time == EARLIER + delay);
    for (size_t i = 0; i < RAW_MOST_FIELDS; i++)
        CU_ASSERT_EQUAL(raw.fields[i], i < count ? fields[i] : 0);
    return (size_t)(end - words);
}

TEST(every_field_and_delay_comes_back_on_both_sides_of_each_limit)
{
    static const uint64_t edges[] = {0,       UINT16_MAX, UINT16_MAX + 1,    (1 << 18) - 1,
                                     1 << 18, UINT32_MAX, UINT32_MAX + 1ULL, UINT64_MAX};
    for (size_t edge = 0; edge < LENGTH(edges); edge++)
        for (size_t count = 0; count <= RAW_MOST_FIELDS; count++)
            for (size_t place = 0; place <= count; place++) {
                uint64_t values[RAW_MOST_FIELDS + 1] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
                values[place] = edges[edge];
                round_trip(values[0], values + 1, count);
            }
}

TEST(a_small_message_takes_three_words)
{
    CU_ASSERT_EQUAL(round_trip(100, (const uint64_t[]){7, 1, 99, UINT16_MAX}, 4), 3);
    CU_ASSERT_EQUAL(round_trip(100, (const uint64_t[]){7, 1, 99, UINT16_MAX + 1}, 4), 5);
}
