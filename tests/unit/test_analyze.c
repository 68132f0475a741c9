#include "unit.h"

#include "critical_path.h"
#include "event_file.h"
#include "hash_table.h"
#include "schedule.h"
#include "statistics.h"

#include <math.h>

static uint32_t draw(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

TEST(a_table_agrees_with_an_array)
{
    enum { KEYS = 300 };
    struct hash_table table = {0};
    uintptr_t truth[KEYS] = {0};
    size_t wrong = 0;
    for (uintptr_t turn = 1; turn < 50000; turn++) {
        uint32_t index = draw(KEYS);
        struct key key = {index % 7, index / 7};
        bool puts = draw(2);
        wrong += (puts ? table_put(&table, key, turn) : table_take(&table, key)) != truth[index];
        truth[index] = puts ? turn : 0;
    }
    CU_ASSERT_EQUAL(wrong, 0);
    free(table.slots);
}

TEST(the_schedule_gives_the_lowest_turn)
{
    for (uint32_t size = 1; size <= 13; size++) {
        struct schedule schedule = schedule_new(size);
        uint64_t turns[13] = {0};
        for (int change = 0; change < 200; change++) {
            uint32_t lowest = 0, location = draw(size);
            for (uint32_t each = 0; each < size; each++)
                lowest = turns[each] < turns[lowest] ? each : lowest;
            CU_ASSERT(next_location(&schedule) == lowest && next_turn(&schedule) == turns[lowest]);
            schedule_set(&schedule, location, turns[location] = draw(20));
        }
        free(schedule.entries);
    }
}

TEST(condensing_keeps_every_path_and_bounds_its_size)
{
    enum { LOCATIONS = 5, SEVERITIES = 20, STEPS = 200000 };
    struct paths paths = {.trace_length = STEPS};
    path_id heads[LOCATIONS], *ends[LOCATIONS];
    int64_t truth[LOCATIONS][SEVERITIES] = {0};
    for (uint32_t each = 0; each < LOCATIONS; each++)
        *(ends[each] = &heads[each]) = path_extend(&paths, NO_PATH, PATH_HOP | each, 0);
    for (int64_t time = 1; time < STEPS; time++) {
        uint32_t location = draw(LOCATIONS), cause = draw(LOCATIONS), severity = draw(SEVERITIES);
        memmove(truth[location], truth[cause], sizeof truth[cause]);
        truth[location][severity] += time;
        heads[location] =
            path_extend(&paths, path_extend(&paths, heads[cause], PATH_HOP | location, time), severity, time);
        if (time % 10000 == 0) {
            paths_condense(&paths, ends, LOCATIONS, SEVERITIES);
            CU_ASSERT(paths.links.count < MOST_SEGMENTS + 500);
        }
    }
    for (uint32_t each = 0; each < LOCATIONS; each++) {
        for (path_id path = heads[each]; path != NO_PATH; path = paths.links.items[path].previous)
            if (!(paths.links.items[path].subject & PATH_HOP))
                truth[each][paths.links.items[path].subject] -= paths.links.items[path].ticks;
        CU_ASSERT(memcmp(truth[each], (int64_t[SEVERITIES]){0}, sizeof truth[each]) == 0);
    }
    struct segments segments = path_segments(&paths, heads[0], STEPS);
    CU_ASSERT(segments.resolution > 0 && segments.list.count > 1000 && segments.list.count <= MOST_SEGMENTS + 2);
    int64_t end = 0;
    for (size_t i = 0; i < segments.list.count; end = segments.list.items[i++].end)
        CU_ASSERT_EQUAL(segments.list.items[i].start, end);
    CU_ASSERT_EQUAL(end, STEPS);
    free(segments.list.items);
    free(paths.links.items);
    free(paths.spare.items);
}

TEST(a_joined_segment_tells_how_far_it_is_true)
{
    enum { LOCATIONS = 3, STEP = 10, STEPS = 10 * MOST_SEGMENTS };
    struct paths paths = {.trace_length = (int64_t)STEP * STEPS};
    path_id path = NO_PATH;
    for (int64_t step = 0; step < STEPS; step++) {
        path = path_extend(&paths, path, PATH_HOP | step % LOCATIONS, step * STEP);
        if (step % 7000 == 0)
            paths_condense(&paths, (path_id *[]){&path}, 1, 1);
    }
    struct segments segments = path_segments(&paths, path, paths.trace_length);
    size_t wrong = 0, joined = 0;
    for (const struct segment *each = segments.list.items; each < segments.list.items + segments.list.count; each++) {
        wrong += each->location != each->start / STEP % LOCATIONS || each->own_end != each->start + STEP;
        joined += each->own_end < each->end;
    }
    CU_ASSERT(wrong == 0 && joined > MOST_SEGMENTS / 4);
    FREE_ALL(segments.list.items, paths.links.items, paths.spare.items);
}

TEST(quantiles_and_the_longest_waits)
{
    enum { COUNT = 10007, STEP = 1000 };
    struct statistics *statistics = NEW(struct statistics, 1);
    for (int64_t i = 1; i < COUNT; i++) {
        struct wait_state wait = {.duration = i * 77 % COUNT * STEP, .pattern = PATTERN_NXN};
        count_instance(statistics, &wait);
        offer_wait(statistics, &wait);
    }
    const struct distribution *all = &statistics->patterns[PATTERN_NXN];
    for (int percent = 5; percent < 100; percent += 5)
        CU_ASSERT(fabs(quantile(all, percent / 100.0) / (percent / 100.0 * COUNT * STEP) - 1) < 0.02);
    CU_ASSERT_EQUAL(all->worst[WORST_INSTANCES - 1].duration, (COUNT - WORST_INSTANCES) * STEP);
    CU_ASSERT_EQUAL(all->longest[0].duration, (COUNT - LONGEST_WAITS) * STEP);
    free(statistics);
}

TEST(numbers_in_both_byte_orders)
{
    const unsigned char bytes[24] = {0, 2, 0x12, 0x34, ALL_ONES, 1, 7};
    for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
        struct record record = {.next = bytes, .end = bytes + 5, .is_big_endian = is_big_endian};
        CU_ASSERT_EQUAL(next_number(&record), 0);
        CU_ASSERT_EQUAL(next_number(&record), is_big_endian ? 0x1234 : 0x3412);
        CU_ASSERT_EQUAL(next_number(&record), UINT64_MAX);
        CU_ASSERT_EQUAL(next_number(&record), 0);
    }
}
