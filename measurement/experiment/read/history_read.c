#include "history_read.h"

#include "snapshot.h"

#include <stdlib.h>

bool histories_open(struct histories *histories, const struct cubex *profile, struct problem *problem)
{
    size_t size;
    *histories = (struct histories){.profile = profile};
    if (!cubex_read_member(profile, MEMBER_HISTORY, &histories->bytes, &size, problem))
        return false;
    struct reader in = reader_of(histories->bytes, size);
    if (size && get_number(&in) > HISTORY_FORMAT_VERSION)
        return fail(problem, "%s: its history needs a newer instr", cubex_name(profile));
    histories->first = histories->next = in;
    return true;
}

static bool ids_hold(const struct history *history, size_t places)
{
    bool hold = true;
    for (const struct history_interval *each = history->intervals; each < history->intervals + history->count; each++) {
        for (uint32_t i = 0; i < each->item_count; i++)
            hold &= each->items[i].id < places;
        for (uint32_t i = 0; i < each->mark_count; i++)
            hold &= each->marks[i].id < places;
    }
    return hold;
}

bool histories_next_head(struct histories *histories)
{
    struct reader *in = &histories->next;
    while (in->next < in->end && !*in->next)
        in->next++;
    if (in->next == in->end || in->failed)
        return false;
    histories->rank = (uint32_t)get_below(in, MOST_RANKS + 1) - 1;
    histories->places.count = 0;
    for (uint64_t count = get_number(in); count && !in->failed; count--) {
        struct history_place place;
        place.callpath = (def_id)get_below(in, count_of(cubex_definitions(histories->profile), KIND_CALLPATH));
        place.estimate = (def_id)get_below(in, UINT32_MAX) - 1;
        place.kind = get_below(in, THREAD_KIND_COUNT);
        in->failed |= !ARRAY_PUSH(&histories->places, place);
    }
    size_t size;
    const char *bytes = get_bytes(in, &size);
    struct reader head = histories->encoded = reader_of(bytes, size);
    histories->end = history_get_head(&head, &histories->history);
    in->failed |= head.failed;
    return !in->failed;
}

bool histories_read_intervals(struct histories *histories)
{
    histories->next.failed |= !history_get(&histories->encoded, &histories->history) ||
                              !ids_hold(&histories->history, histories->places.count);
    return !histories->next.failed;
}

bool histories_next(struct histories *histories)
{
    return histories_next_head(histories) && histories_read_intervals(histories);
}

void histories_rewind(struct histories *histories)
{
    histories->next = histories->first;
}

void histories_free(struct histories *histories)
{
    free(histories->bytes);
    free(histories->places.items);
}
