#include "code_findings.h"

#include "library_code.h"
#include "memory_waits.h"

#include <math.h>

/* The run time that a second of CPU time in a path stands for. Waiting for a CPU shrinks with the work. */
static double run_seconds_per_second(const struct search *search, def_id id)
{
    const struct path *path = &search->profile->paths[id];
    double stretch =
        1 + ratio(path->amounts[AMOUNT_PREEMPTED], path->amounts[AMOUNT_USER] + path->amounts[AMOUNT_SYSTEM]);
    return smaller(1, ratio(path->self.elapsed.mean, path->self.sum)) * stretch * (1 - search->hidden[id]);
}

struct profile_code *users_code(const struct search *search)
{
    struct profile_code *code = code_of(search->profile);
    double seconds = 0;
    FOR_HOT_FUNCTIONS(function, code)
        if (is_rebuildable(code, function))
            seconds += (function->seconds + function->callee_seconds) *
                       run_seconds_per_second(search, path_of_sample(code, function->sample));
    if (seconds < 2 * search->least_seconds)
        return NULL;
    FOR_HOT_FUNCTIONS(function, code)
        if (is_rebuildable(code, function))
            analyse_function(function);
    return code;
}

bool is_analysed_users(const struct profile_code *code, const struct hot_function *function)
{
    return function->is_analysed && is_rebuildable(code, function);
}

void add_candidate(struct candidates *candidates, const struct search *search, struct candidate candidate, double share)
{
    def_id path =
        path_of_sample(code_of(search->profile), candidate.loop ? candidate.loop->sample : candidate.function->sample);
    if (path == NO_ID)
        return;
    candidate.gain = share * candidate.cpu_seconds * run_seconds_per_second(search, path);
    /* Also a library of the user's is a place to change, but not what an installed header defines. */
    candidate.path = path;
    while (is_system_header(search->profile->paths[candidate.path].function->file) &&
           search->profile->paths[candidate.path].parent != NO_ID)
        candidate.path = search->profile->paths[candidate.path].parent;
    if (candidate.loop && candidate.loop->sample->is_in_callee && users_path(search->profile, path) != NO_ID)
        candidate.path = users_path(search->profile, path);
    if (candidate.gain > 0)
        PUSH(candidates, candidate);
}

static int by_cause_and_gain(const void *left, const void *right)
{
    const struct candidate *first = left, *second = right;
    return first->cause != second->cause ? COMPARE(first->cause, second->cause) : COMPARE(second->gain, first->gain);
}

static double hits_in(const struct profile *profile, struct candidates set)
{
    double seconds = 0, hits = 0;
    for (size_t i = 0; i < set.count; i++)
        seconds += larger(set.items[i].cpu_seconds, set.items[i].loop ? 0 : set.items[i].function->seconds);
    for (size_t i = 0; i < profile->estimates->entries.count; i++)
        hits += profile->line_samples[i].hits;
    return hits * ratio(seconds, sampled_seconds(profile));
}

static bool report_set(struct search *search, struct candidates set,
                       struct finding (*describe)(const struct profile_code *code, struct candidates set))
{
    double gain = 0;
    for (size_t i = 0; i < set.count; i++)
        gain += set.items[i].gain;
    if (!set.count || gain < search->least_seconds || hits_in(search->profile, set) < LEAST_HITS)
        return false;
    struct finding finding = describe(code_of(search->profile), set);
    finding.seconds = gain;
    finding.path = set.items->path;
    if (set.items->loop && set.items->loop->head.line && !is_system_header(set.items->loop->head.file)) {
        finding.file = set.items->loop->head.file;
        finding.line = set.items->loop->head.line;
    }
    return report(search, finding);
}

/* Those that have the cause of `like`, and its function unless `anywhere`; reported ones have no gain. */
static bool belongs_with(const struct profile *profile, const struct candidate *each, struct candidate like,
                         bool anywhere)
{
    return each->gain > 0 && each->cause == like.cause &&
           (anywhere || profile->paths[each->path].function == profile->paths[like.path].function);
}

void report_candidates(struct search *search, struct candidates *candidates, bool by_function,
                       struct finding (*describe)(const struct profile_code *code, struct candidates set))
{
    if (!candidates->items)
        return;
    struct candidate *end = candidates->items + candidates->count;
    qsort(candidates->items, candidates->count, sizeof *end, by_cause_and_gain);
    SCOPED struct candidates set = {0};
    for (int anywhere = !by_function; anywhere <= 1; anywhere++) {
        for (struct candidate *first = candidates->items; first < end; first++) {
            struct candidate like = *first;
            set.count = 0;
            for (const struct candidate *each = first; like.gain > 0 && each < end; each++)
                if (belongs_with(search->profile, each, like, anywhere))
                    PUSH(&set, *each);
            if (report_set(search, set, describe) || anywhere)
                for (struct candidate *each = first; each < end; each++)
                    each->gain = belongs_with(search->profile, each, like, anywhere) ? 0 : each->gain;
        }
    }
}

const char *cpu_time_text(const struct profile *profile, struct candidates set)
{
    double seconds = 0;
    for (size_t i = 0; i < set.count; i++)
        seconds += set.items[i].cpu_seconds;
    return text_of("%s of CPU time (%s)", seconds_text(seconds),
                   percent_text(smaller(1, ratio(seconds, sampled_seconds(profile)))));
}

const char *places_text(const struct profile *profile, struct candidates set)
{
    enum { MOST_NAMED = 5 };
    const char *names[MOST_NAMED + 1] = {0};
    bool has_lines = set.items->loop && set.items->loop->head.line;
    size_t count = 0, others = 0;
    for (const struct candidate *each = set.items; each < set.items + set.count; each++) {
        const char *name = each->loop && each->loop->head.line
                               ? source_text(each->loop->head.file, each->loop->head.line)
                               : profile->paths[each->path].brief;
        size_t same = 0;
        while (same < count && strcmp(names[same], name) != 0)
            same++;
        if (same == count && count < MOST_NAMED)
            names[count++] = name;
        else
            others += same == count;
    }
    if (others)
        names[count++] = text_of("%zu more", others);
    return text_of("%s %s", has_lines ? "at" : "in", list_text(names, count));
}

const char *owner_text(const struct profile *profile, struct candidates set)
{
    const struct path *first = &profile->paths[set.items->path];
    double own = 0, others = 0;
    for (const struct candidate *each = set.items; each < set.items + set.count; each++)
        *(profile->paths[each->path].function == first->function ? &own : &others) += each->gain;
    return text_of("%s%s", first->brief, others > own / 2 ? " and elsewhere" : "");
}

double share_after_memory(const struct profile_code *code, const struct hot_loop *loop, double share)
{
    return memory_waits_of(code, loop).verdict == WAITS_FOR_MEMORY ? share / 4 : share;
}

static const char *advice_on(const struct profile_code *code, const struct hot_loop *loop)
{
    static const char *const lasting[] = {
        [OBSTACLE_RECURRENCE] = "cannot be vectorised as it stands: each iteration needs a result of the one before. "
                                "Work on several independent items in one loop, or find an algorithm with fewer steps",
        [OBSTACLE_EARLY_EXIT] = "ends on a condition of its data, so compilers do not vectorise it. Test that "
                                "condition once for a block of iterations, or find an algorithm with fewer steps",
        [OBSTACLE_VOLATILE] = "stores a variable and loads it again in each iteration, as a volatile one needs. "
                              "Keep it in a plain local variable",
        [OBSTACLE_LONG_DOUBLE] = "computes with x87 instructions, which have no vectors. Use double if that will do",
        [OBSTACLE_HOOK] = "holds instr's hooks for an inlined function, so the plain build may be vectorised where "
                          "this one is not. Measure that one with instr-run",
        [OBSTACLE_CALL] = "calls a function in each iteration, so it is not vectorised. Let that be inlined: define "
                          "it in the same file, or build with -flto"};
    const struct mix *mix = &loop->mix;
    if (memory_waits_of(code, loop).verdict == WAITS_FOR_MEMORY)
        return "gains little from faster arithmetic. Use data again while it is in the cache, by fusing or tiling "
               "loops, or make it smaller";
    if (vector_share(mix) >= 0.5)
        return "is vectorised already. What is left is to do less work, or to use data again while it is in the cache";
    const char *flags = missing_vector_flags(&loop->function->build);
    bool has_arithmetic = !isnan(vector_share(mix));
    if (!has_arithmetic && flags && !loop->obstacles.set && !loop->obstacles.moves_vectors &&
        loop->obstacles.has_arrays)
        return text_of("works on one integer at a time. Build %s, so that it may be vectorised", flags);
    if (has_arithmetic && loop->obstacles.set & LASTING_OBSTACLES)
        return lasting[__builtin_ctz(loop->obstacles.set)];
    if (loop->obstacles.set & OBSTACLE(GATHER))
        return "finds its data by indices or pointers that it loads, so vectors promise little. Store the data in the "
               "order of its use";
    if (!has_arithmetic)
        return text_of("has no floating-point arithmetic; %s of its instructions load and %s store. Look for an "
                       "algorithm with fewer steps",
                       percent_text(mix->loads / mix->all), percent_text(mix->stores / mix->all));
    const char *obstacles = obstacles_text(loop->obstacles.set);
    return text_of("is not vectorised%s, but vectors promise little there. Look for an algorithm with fewer steps",
                   obstacles ? text_of(" (%s)", obstacles) : "");
}

const char *loop_advice(const struct search *search, def_id path)
{
    const struct profile *profile = search->profile;
    const struct function *wanted = profile->paths[path].function;
    const struct profile_code *code = users_code(search);
    const struct hot_loop *hottest = NULL;
    if (!code)
        return NULL;
    FOR_HOT_FUNCTIONS(function, code) {
        for (size_t i = 0; i < function->loops.count; i++) {
            const struct hot_loop *loop = &function->loops.items[i];
            def_id own = path_of_sample(code, loop->sample);
            if (own != NO_ID && !function->build.is_unoptimised && profile->paths[own].function == wanted &&
                (!hottest || loop->mix.all > hottest->mix.all))
                hottest = loop;
        }
    }
    if (!hottest || hottest->mix.all < wanted->amounts[AMOUNT_USER] / 4)
        return NULL;
    const char *place =
        hottest->head.line ? text_of(", at %s,", source_text(hottest->head.file, hottest->head.line)) : "";
    struct memory_waits waits = memory_waits_of(code, hottest);
    return text_of("Its hottest loop%s %s.%s", place, advice_on(code, hottest),
                   waits.verdict == WAITS_UNCOUNTED ? "" : text_of(" %s", memory_waits_text(waits)));
}
