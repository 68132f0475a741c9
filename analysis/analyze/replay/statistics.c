#include "statistics.h"

#include "alloc.h"

#include <math.h>

/* Each power of two is cut into equal bins. */
enum { BIN_BITS = 5, BINS_EACH = 1 << BIN_BITS, BINS = 64 * BINS_EACH };

static unsigned bin_of(uint64_t value)
{
    unsigned shift = value < 2 * BINS_EACH ? 0 : 63 - BIN_BITS - __builtin_clzll(value);
    return shift * BINS_EACH + (unsigned)(value >> shift);
}

static double middle_of(unsigned bin)
{
    int shift = bin < 2 * BINS_EACH ? 0 : (int)(bin / BINS_EACH) - 1;
    return shift ? ldexp(bin - shift * BINS_EACH + 0.5, shift) : bin;
}

void count_instance(struct statistics *statistics, const struct wait_state *instance)
{
    struct distribution *distribution = &statistics->patterns[instance->pattern];
    int64_t duration = instance->duration;
    if (!distribution->count++) {
        distribution->histogram = LASTING(uint64_t, BINS);
        distribution->least = duration;
    }
    distribution->least = duration < distribution->least ? duration : distribution->least;
    distribution->most = duration > distribution->most ? duration : distribution->most;
    distribution->sum += (double)duration;
    distribution->squares += (double)duration * (double)duration;
    distribution->histogram[bin_of(duration)]++;
    for (int i = WORST_INSTANCES - 1; i >= 0 && duration > distribution->worst[i].duration; i--) {
        if (i + 1 < WORST_INSTANCES)
            distribution->worst[i + 1] = distribution->worst[i];
        distribution->worst[i] = *instance;
    }
}

void offer_wait(struct statistics *statistics, const struct wait_state *wait)
{
    struct distribution *distribution = &statistics->patterns[wait->pattern];
    if (!distribution->offered++)
        distribution->longest = LASTING(struct wait_state, LONGEST_WAITS);
    struct wait_state *heap = distribution->longest;
    if (wait->duration <= heap[0].duration)
        return;
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < LONGEST_WAITS; hole = child) {
        child += child + 1 < LONGEST_WAITS && heap[child + 1].duration < heap[child].duration;
        if (heap[child].duration >= wait->duration)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = *wait;
}

static double value_at(const struct distribution *distribution, uint64_t position)
{
    unsigned bin = 0;
    for (uint64_t seen = 0; (seen += distribution->histogram[bin]) <= position;)
        bin++;
    return fmin(fmax(middle_of(bin), (double)distribution->least), (double)distribution->most);
}

double quantile(const struct distribution *distribution, double share)
{
    double position = share * (double)(distribution->count - 1), fraction = position - floor(position);
    return (1 - fraction) * value_at(distribution, (uint64_t)position) +
           fraction * value_at(distribution, (uint64_t)ceil(position));
}
