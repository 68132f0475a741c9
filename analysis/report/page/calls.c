#include "calls.h"

#include <math.h>

enum { FIRST_QUANTUM = 200, MIX_STEPS = 20 };
_Static_assert(SHARE_COUNT <= 16, "a call has four bits for its share");

static int64_t length_of(const struct call *call)
{
    return call->end - call->start;
}

static struct merged as_merged(const struct call *call)
{
    if (call->merged)
        return *call->merged;
    struct merged merged = {1, length_of(call), true, {0}};
    merged.shares[call->share] = (float)length_of(call);
    return merged;
}

static struct merged *make_merged(struct calls *calls, struct call *call)
{
    if (!call->merged) {
        struct merged merged = as_merged(call);
        *(call->merged = NEW(struct merged, 1)) = merged;
        calls->merged_count++;
    }
    return call->merged;
}

/* Gives what it held. */
static struct merged release(struct calls *calls, const struct call *call)
{
    struct merged merged = as_merged(call);
    calls->merged_count -= call->merged != NULL;
    free(call->merged);
    return merged;
}

static struct call *last_of(const struct calls *calls)
{
    return &calls->list.items[calls->list.count - 1];
}

/* The callees are shorter still, so they have none of their own any more. */
static void fold_callees(struct calls *calls, struct call *call)
{
    for (; calls->list.count && last_of(calls)->depth > call->depth; calls->list.count--) {
        struct merged inner = release(calls, last_of(calls)), *outer = make_merged(calls, call);
        for (enum share share = 0; share < SHARE_COUNT; share++) {
            outer->shares[share] += inner.shares[share];
            outer->shares[call->share] -= inner.shares[share];
        }
    }
}

static void merge_into(struct calls *calls, struct call *box, const struct call *call)
{
    struct merged added = release(calls, call), *merged = make_merged(calls, box);
    merged->calls += added.calls;
    merged->is_uniform &= added.is_uniform && box->region == call->region;
    if (added.longest > merged->longest) {
        merged->longest = added.longest;
        box->region = call->region;
        box->share = call->share;
    }
    for (enum share share = 0; share < SHARE_COUNT; share++)
        merged->shares[share] += added.shares[share];
    box->end = call->end;
}

void calls_add(struct calls *calls, struct call call)
{
    if (length_of(&call) < calls->quantum) {
        fold_callees(calls, &call);
        if (calls->list.count && last_of(calls)->depth == call.depth &&
            call.end - last_of(calls)->start < calls->quantum) {
            merge_into(calls, last_of(calls), &call);
            return;
        }
    }
    PUSH(&calls->list, call);
}

bool calls_coarsen(struct calls *calls)
{
    if (calls->quantum > INT64_MAX / 2)
        return false;
    calls->quantum = calls->quantum ? calls->quantum + calls->quantum / 2 : FIRST_QUANTUM;
    size_t count = calls->list.count;
    calls->list.count = 0;
    for (size_t i = 0; i < count; i++)
        calls_add(calls, calls->list.items[i]);

    /* The memory goes to the rows that follow. */
    struct call *fewer = count ? realloc(calls->list.items, (calls->list.count + 1) * sizeof *fewer) : NULL;
    if (fewer) {
        calls->list.items = fewer;
        calls->list.capacity = calls->list.count + 1;
    }
    return true;
}

void calls_free(struct calls *calls)
{
    for (size_t i = 0; i < calls->list.count; i++)
        free(calls->list.items[i].merged);
    free(calls->list.items);
}

/* The number of calls, and for each share that occurs its part of the box. Rounding the running sum keeps the whole. */
static void pack_mix(const struct call *box, struct writer *mixes)
{
    put_number(mixes, 2 * box->merged->calls + box->merged->is_uniform);
    double sum = 0;
    for (long share = 0, steps_so_far = 0; share < SHARE_COUNT; share++) {
        sum += larger(0, box->merged->shares[share]);
        long steps = lround(smaller(1, ratio(sum, (double)length_of(box))) * MIX_STEPS);
        if (steps > steps_so_far)
            put_number(mixes, (uint64_t)(share * (MIX_STEPS + 1) + steps - steps_so_far));
        steps_so_far = steps;
    }
    put_number(mixes, 0);
}

/* Both times are differences to a neighbouring event: the start to the last end, or for a caller to its first callee's
 * start, and the end to the event before it. */
void calls_pack(const struct calls *calls, struct packed_calls *packed)
{
    SCOPED ARRAY(int64_t) first_starts = {0}; /* by depth, among the callees of the caller that is to come; or -1 */
    int64_t last_end = 0;
    uint32_t last_depth = 0;
    put_number(&packed->shapes, calls->list.count);
    for (size_t i = 0; i < calls->list.count; i++) {
        const struct call *call = &calls->list.items[i];
        uint32_t depth = call->depth, *name = &packed->name_of[call->region];
        if (!*name) {
            PUSH(&packed->names, *call);
            *name = (uint32_t)packed->names.count;
        }
        put_number(&packed->shapes, 2 * (uint64_t)(*name - 1) + (call->merged != NULL));
        put_number(&packed->shapes, depth);
        while (first_starts.count < (size_t)depth + 2)
            PUSH(&first_starts, -1);
        bool is_caller = last_depth > depth;
        put_number(&packed->times, is_caller ? first_starts.items[depth + 1] - call->start : call->start - last_end);
        put_number(&packed->times, call->end - (is_caller ? last_end : call->start));
        first_starts.items[depth + 1] = -1;
        if (first_starts.items[depth] < 0)
            first_starts.items[depth] = call->start;
        last_end = call->end;
        last_depth = depth;
        if (call->merged)
            pack_mix(call, &packed->mixes);
    }
}
