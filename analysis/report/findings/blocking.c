/* Time in which the program's own calls keep it off the CPU. */
#include "detection.h"

#include "cpus.h"
#include "sampled_time.h"
#include "samples.h"
#include "workers.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_FAULT "a page fault"
#define UNKNOWN_CALL "a system call"

/* Less is noise, as blocked threads are looked at every 10 ms. */
#define LEAST_BLOCKED_SECONDS 0.03

/* What a thread was blocked in, by the name that a program uses. */
static const char *call_of(const struct profile *profile, const struct sample *sample)
{
    static const char *const decorations[] = {"__GI_", "_", "libc_", "IO_"};
    const char *name = sample->leaf->name;
    for (size_t i = 0; i < LENGTH(decorations); i++)
        while (starts_with(name, decorations[i]))
            name += strlen(decorations[i]);
    if (strstr(name, "sem_wait")) /* it ends in a jump to an inner function */
        return "sem_wait";
    if (*name && starts_with(basename(sample->leaf->module), "libc.") && !touches_memory(sample->leaf))
        return strstr(name, "+0x") ? UNKNOWN_CALL : name;
    const double longest_fault = 0.02;
    double faults = resource_of(&profile->ranks[profile->threads[sample->thread].rank], "major_faults");
    return *name && faults * longest_fault >= sample->amounts[AMOUNT_BLOCKED] ? PAGE_FAULT : UNKNOWN_CALL;
}

/* A call that has no name may be a sleep as well. */
static bool is_sleep(const char *call)
{
    return strstr(call, "sleep") || strcmp(call, UNKNOWN_CALL) == 0;
}

static bool waits_for_thread(const char *call)
{
    static const char *const words[] = {"pthread_", "sem_", "futex", "syscall",
                                        "lll_lock", "cnd_", "mtx_",  "thrd_join"};
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strstr(call, words[i]))
            return true;
    return false;
}

static bool is_blocked_work(const struct profile *profile, const struct sample *sample)
{
    return sample->amounts[AMOUNT_BLOCKED] > 0 && profile->paths[sample->path].activity == ACTIVITY_COMPUTATION &&
           !is_own_library(sample->leaf->module) && !is_openmp_code(sample->leaf);
}

const char *blocking_text(const struct profile *profile, def_id top, const struct thread *thread, double seconds)
{
    const struct sample *longest = NULL;
    double blocked = 0;
    FOR_SAMPLES(sample, profile, top, profile->paths[top].end) {
        if (&profile->threads[sample->thread] != thread || !is_blocked_work(profile, sample))
            continue;
        blocked += sample->amounts[AMOUNT_BLOCKED];
        longest = !longest || sample->amounts[AMOUNT_BLOCKED] > longest->amounts[AMOUNT_BLOCKED] ? sample : longest;
    }
    return longest && blocked > seconds / 2
               ? text_of(" It is blocked for %s of that, mostly in %s.", seconds_text(smaller(blocked, seconds)),
                         call_of(profile, longest))
               : "";
}

/* A rank's threads outside its team. Many of them are there to wait, so their blocking costs only while the primary
 * thread waits for them and none of them works. Its own wait for them costs only then, too. */
struct helpers {
    double count, busiest, awaited;
};

static struct helpers *new_helpers(const struct profile *profile)
{
    struct helpers *helpers = NEW(struct helpers, profile->rank_count);
    SCOPED double *stalled = NEW(double, profile->thread_count);
    FOR_SAMPLES(sample, profile, 0, profile->path_count) {
        const struct thread *thread = &profile->threads[sample->thread];
        if (!is_blocked_work(profile, sample) || is_sleep(call_of(profile, sample)))
            continue;
        stalled[sample->thread] += sample->amounts[AMOUNT_BLOCKED];
        if (thread->number == 0 && waits_for_thread(call_of(profile, sample)))
            helpers[thread->rank].awaited += sample->amounts[AMOUNT_BLOCKED];
    }
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        struct helpers *of_rank = &helpers[thread->rank];
        of_rank->awaited += thread->number == 0 ? thread->seconds[ACTIVITY_PTHREAD_WAIT] : 0;
        of_rank->awaited -=
            thread->number == 0 ? smaller(of_rank->awaited, thread->blocked_for_others + thread->waits_for_others) : 0;
        if (thread->is_in_team || thread->role != THREAD_OWN)
            continue;
        double share = smaller(1, ratio(thread->lifetime, profile->run_seconds));
        of_rank->count += share;
        /* Threads that follow one another add up. While one waits for the interpreter's lock, another works. */
        double work = thread->seconds[ACTIVITY_COMPUTATION] + thread->seconds[ACTIVITY_IO] +
                      thread->seconds[ACTIVITY_INTERPRETER_LOCK] - stalled[i];
        of_rank->busiest = share > 0.5 ? larger(of_rank->busiest, work) : of_rank->busiest + work;
    }
    return helpers;
}

/* The part of a wait for them in which none of them works. The work of threads that only unwinding finds is an
 * estimate, and too coarse to subtract. */
static double idle_part(const struct helpers *helpers, double wait, bool is_work_known)
{
    return !is_work_known && helpers->busiest > wait / 10 ? 0 : larger(0, wait - helpers->busiest);
}

/* What a sample's blocking adds to its rank's elapsed time. */
static double cost_of(const struct profile *profile, const struct helpers *helpers, const struct sample *sample)
{
    const struct thread *thread = &profile->threads[sample->thread];
    const struct helpers *others = &helpers[thread->rank];
    double blocked = sample->amounts[AMOUNT_BLOCKED];
    if (thread->role != THREAD_OWN) {
        const struct pool *pool = thread->pool ? &profile->pools.items[thread->pool - 1] : NULL;
        return pool ? (blocked - waiting_of(profile, sample)) / pool->at_once * ratio(pool->parents_wait, pool->seconds)
                    : 0;
    }
    blocked -= blocked_for_others_in(profile, sample);
    const char *call = call_of(profile, sample);
    bool is_work_known = !profile->paths[place_of(profile, sample->path)].function->is_sampled;
    if (!thread->is_in_team) {
        double stalled = is_sleep(call) ? others->awaited : idle_part(others, others->awaited, is_work_known);
        return users_path(profile, sample->path) == NO_ID ? 0 : smaller(blocked, stalled) / larger(1, others->count);
    }
    /* Without libc's symbols, sem_wait and its like have no name. */
    if (waits_for_thread(call) || strcmp(call, UNKNOWN_CALL) == 0)
        blocked = idle_part(others, blocked, is_work_known);
    return is_threaded(&profile->paths[sample->path]) ? blocked / profile->ranks[thread->rank].team_size : blocked;
}

/* One kind of call in one function of the user's. */
struct wait {
    const char *call;
    const struct function *function;
    const struct sample *longest;
    double longest_cost, blocked, *costs; /* by rank */
    bool is_reported;
};

struct waits {
    struct wait *items;
    size_t count, capacity;
};

static def_id owner_of(const struct profile *profile, const struct sample *sample)
{
    def_id owner = users_path(profile, sample->path);
    return owner == NO_ID ? sample->path : owner;
}

static bool is_part_of(const struct profile *profile, const struct sample *sample, const struct wait *wait)
{
    const char *call = call_of(profile, sample);
    return (!wait->function || profile->paths[owner_of(profile, sample)].function == wait->function) &&
           (strcmp(call, wait->call) == 0 || (is_sleep(call) && is_sleep(wait->call)));
}

static void add_sample(const struct profile *profile, struct wait *wait, const struct sample *sample, double cost)
{
    wait->costs[profile->threads[sample->thread].rank] += cost;
    wait->blocked += sample->amounts[AMOUNT_BLOCKED];
    if (!wait->longest || cost > wait->longest_cost) {
        wait->longest = sample;
        wait->longest_cost = cost;
        wait->call = call_of(profile, sample);
    }
}

/* By function, or if `by_function` is false for the whole program. */
static struct waits new_waits(const struct search *search, bool sleeps, bool by_function)
{
    const struct profile *profile = search->profile;
    SCOPED struct helpers *helpers = new_helpers(profile);
    struct waits waits = {0};
    FOR_SAMPLES(sample, profile, 0, profile->path_count) {
        if (!is_blocked_work(profile, sample) || is_sleep(call_of(profile, sample)) != sleeps)
            continue;
        double cost = cost_of(profile, helpers, sample) * (1 - search->hidden[sample->path]);
        if (cost <= 0 || search->explained[sample->path] >= 1)
            continue;
        size_t index = 0;
        while (index < waits.count && !is_part_of(profile, sample, &waits.items[index]))
            index++;
        if (index == waits.count)
            PUSH(&waits, (struct wait){call_of(profile, sample),
                                       by_function ? profile->paths[owner_of(profile, sample)].function : NULL,
                                       .costs = NEW(double, profile->rank_count)});
        add_sample(profile, &waits.items[index], sample, cost);
    }
    return waits;
}

static void free_waits(struct waits waits)
{
    for (size_t i = 0; i < waits.count; i++)
        free(waits.items[i].costs);
    free(waits.items);
}

static const char *advice_for(const char *call)
{
    return strstr(call, "sleep") ? "If the sleep waits for something, wait for that event itself, or shorten it."
           : strcmp(call, PAGE_FAULT) == 0 ? "Its pages come from a disk. Read a mapped file ahead with madvise(), and "
                                             "use no more memory than the host has, so that it does not swap."
           : waits_for_thread(call)
               ? "It waits for another thread or process, or for a lock. Find what holds that up; 'instr "
                 "--thread=pthread' measures locks."
               : "Find what the call waits for. Ask for it earlier or in larger pieces, or let other work go on "
                 "meanwhile. 'instr --io' shows files and sizes.";
}

static const char *python_advice_for(const char *call)
{
    return strstr(call, "sleep") || strcmp(call, PAGE_FAULT) == 0 ? advice_for(call)
           : waits_for_thread(call)
               ? "It waits for another thread or process, as in a queue, a future or a lock. Find what holds that up."
               : "Find what the call waits for. Ask for it earlier or in larger pieces, or let other work go on "
                 "meanwhile. 'instr-run --io' shows files and sizes.";
}

/* The line of Python that makes the call, if that lies in `function`. */
static void place_at_line(const struct profile *profile, const struct sample *sample, const struct function *function,
                          struct finding *finding)
{
    def_id parent = sample->leaf->parent;
    const struct estimate *line = parent == NO_ID ? NULL : &profile->estimates->entries.items[parent];
    if (line && line->line && strcmp(line->module, INTERPRETED_MARK) == 0 && strcmp(line->file, function->file) == 0) {
        finding->file = line->file;
        finding->line = line->line;
    }
}

static bool report_wait(struct search *search, const struct wait *wait)
{
    const struct profile *profile = search->profile;
    uint32_t worst = 0;
    for (uint32_t i = 0; i < profile->rank_count; i++)
        worst = wait->costs[i] > wait->costs[worst] ? i : worst;
    if (wait->costs[worst] < larger(search->least_seconds, LEAST_BLOCKED_SECONDS))
        return false;
    SCOPED double *seconds = NEW(double, profile->path_count);
    FOR_SAMPLES(sample, profile, 0, profile->path_count)
        if (is_blocked_work(profile, sample) && is_part_of(profile, sample, wait))
            seconds[sample->path] += sample->amounts[AMOUNT_BLOCKED];
    def_id place = wait->function ? owner_of(profile, wait->longest) : focus_of(profile, seconds).path;
    const char *who = profile->rank_count > 1 ? text_of("Rank %u", profile->ranks[worst].number) : "The program";
    const char *name = profile->paths[place].brief;
    const char *within = strcmp(name, wait->call) == 0 ? "" : text_of(", in %s", name);
    struct finding finding = {FINDING_BLOCKED,
                              place,
                              wait->costs[worst],
                              text_of("Blocked in %s%s", wait->call, within),
                              text_of("%s stands in %s for %s, and uses no CPU meanwhile.%s", who, wait->call,
                                      seconds_text(wait->costs[worst]), parts_text(profile, place, seconds)),
                              (is_in_python(profile, place) ? python_advice_for : advice_for)(wait->call),
                              .rank = profile->rank_count > 1 ? &profile->ranks[worst] : NULL};
    if (wait->function)
        place_at_line(profile, wait->longest, wait->function, &finding);
    bool is_reported = report(search, finding);
    FOR_PATHS(id, profile)
        if (is_reported)
            search->explained[id] = smaller(1, search->explained[id] + ratio(seconds[id], profile->paths[id].self.sum));
    return is_reported;
}

/* A call that costs too little in each function may still do so in all. */
void find_blocking(struct search *search)
{
    struct waits places = new_waits(search, false, true), calls = new_waits(search, false, false);
    for (struct wait *call = calls.items; call < calls.items + calls.count; call++) {
        for (const struct wait *place = places.items; place < places.items + places.count; place++)
            call->is_reported |= strcmp(place->call, call->call) == 0 && report_wait(search, place);
        if (!call->is_reported)
            report_wait(search, call);
    }
    free_waits(places);
    free_waits(calls);
}

/* A sleep is deliberate, and in a program with a flaw of parallel work it only simulates the work. */
void find_sleep(struct search *search)
{
    for (size_t i = 0; i < search->found.count; i++)
        if (search->found.items[i].kind <= FINDING_SHARED_CPUS)
            return;
    struct waits waits = new_waits(search, true, true);
    /* A single look at a thread may be given this much, of several short sleeps. */
    double all = 0, period = smaller(0.25, search->profile->run_seconds / 5);
    for (size_t i = 0; i < waits.count; i++)
        all += waits.items[i].blocked;
    for (size_t i = 0; i < waits.count; i++)
        if (waits.items[i].blocked > (all + larger(period, LEAST_BLOCKED_SECONDS)) / 2)
            report_wait(search, &waits.items[i]);
    free_waits(waits);
}
