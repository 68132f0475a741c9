#include "memory_waits.h"

#include "formatting.h"
#include "paths.h"
#include "thread_rows.h"

#define MISS_SECONDS 100e-9 /* what a miss takes that nothing overlaps */

/* Whether its counts went to its caller. */
static bool is_uncounted(const struct path *path)
{
    return is_counted_in_caller(path) || (path->function->is_sampled && path->parent != NO_ID);
}

/* A counter is of all that a measured path does itself. It clears a loop if even all of those misses would take little
 * of the loop's time, and convicts it only if the loop is most of that path. */
struct memory_waits memory_waits_of(const struct profile_code *code, const struct hot_loop *loop)
{
    const struct profile *profile = code->profile;
    struct memory_waits waits = {WAITS_UNCOUNTED, code->miss_counter, 0};
    if (!waits.counter)
        return waits;
    waits.verdict = WAITS_UNCLEAR;
    def_id host = path_of_sample(code, loop->sample);
    if (host == NO_ID)
        return waits;
    while (is_uncounted(&profile->paths[host]))
        host = profile->paths[host].parent;
    double misses = 0, seconds = 0;
    for (def_id id = host; id < profile->paths[host].end;) {
        const struct path *path = &profile->paths[id];
        bool is_hosts = id == host || is_uncounted(path);
        misses += is_hosts ? code->misses[id] : 0;
        seconds += is_hosts ? path->amounts[AMOUNT_USER] + path->amounts[AMOUNT_SYSTEM] : 0;
        id = is_hosts ? id + 1 : path->end;
    }
    waits.misses_per_second = ratio(misses, seconds);
    /* A counter that stands still in all paths did not work. */
    if (sum_of(profile, code->misses) > 0 && misses * MISS_SECONDS < 0.1 * smaller(loop->mix.all, seconds))
        waits.verdict = WAITS_NOT;
    else if (loop->mix.all > seconds / 2 && waits.misses_per_second * MISS_SECONDS > 0.5)
        waits.verdict = WAITS_FOR_MEMORY;
    return waits;
}

const char *memory_waits_text(struct memory_waits waits)
{
    if (waits.verdict == WAITS_UNCOUNTED)
        return "Whether it waits for memory is not known without hardware counters (INSTR_METRIC_PERF=cache).";
    return text_of("%s: the call path has %s misses a second in the last level of cache (%s).",
                   waits.verdict == WAITS_FOR_MEMORY ? "It waits for memory"
                   : waits.verdict == WAITS_NOT      ? "It does not wait for memory"
                                                     : "The counters do not tell whether it waits for memory",
                   count_text(waits.misses_per_second), waits.counter);
}
