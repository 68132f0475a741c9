/* Where to look in a run that has no serious flaw. */
#include "code_findings.h"

#include "cpus.h"
#include "sampled_time.h"
#include "samples.h"

#include <string.h>

static const char *native_advice(const struct search *search, def_id path)
{
    const char *of_loop = loop_advice(search, path);
    return text_of("That is no flaw in itself, but tuning pays here first. %s",
                   of_loop ? of_loop : "Call it less often, or find an algorithm that does less work.");
}

static const char python_advice[] =
    "That is no flaw in itself, but tuning pays here first. The interpreter does this work step by step: give it to "
    "NumPy as whole arrays, or compile the loop with Numba or Cython.";

static const char python_call_advice[] =
    "The time is in a library. Call it less often or on less data, or use a faster version of it.";

static const char *advice_for(const struct search *search, const struct function *function)
{
    const struct profile *profile = search->profile;
    double cpu_seconds = 0;
    FOR_RANKS(rank, profile)
        cpu_seconds += cpu_seconds_of(rank);
    if (!profile->estimates && cpu_seconds < function->self.sum / 2)
        return "Most of that time it is not on a CPU. A run with samples, as by default, tells what it waits for.";
    if (function->amounts[AMOUNT_SYSTEM] > function->amounts[AMOUNT_USER])
        return "Most of that time is in the kernel. Make fewer and larger system calls.";
    if (is_in_python(profile, function->hottest_path))
        return function->is_users && function->is_interpreted ? python_advice : python_call_advice;
    return function->is_users
               ? native_advice(search, function->hottest_path)
               : "It is a library's. Call it less often or on less data, or link a faster version of it.";
}

/* The run as it would be with a CPU for each thread. */
static double undisturbed_seconds(const struct profile *profile)
{
    return profile->run_seconds - profile->shares[SHARE_PREEMPTED] / profile->thread_slots;
}

static double seconds_on_cpu(const struct function *function)
{
    return function->self.sum - function->amounts[AMOUNT_BLOCKED] - function->amounts[AMOUNT_PREEMPTED];
}

static bool is_worth_a_hint(const struct search *search, def_id path)
{
    for (size_t i = 0; i < search->found.count; i++)
        if (search->found.items[i].seconds >= 2 * search->least_seconds ||
            search->profile->paths[search->found.items[i].path].function == search->profile->paths[path].function)
            return false;
    return search->hidden[path] < 0.5;
}

static struct spot hottest_of(const struct profile *profile, enum spot_list list)
{
    struct spots spots = spots_of(profile, list);
    return spots.count ? spots.items[0] : (struct spot){.function = ""};
}

/* A sampled function's computation: its hottest path, its elapsed time, and its CPU time under any path. */
static struct finding sampled_function(const struct profile *profile, struct sampled_list list, const char *function,
                                       double *cpu_seconds)
{
    struct finding finding = {0};
    double most = 0;
    *cpu_seconds = 0;
    for (const struct sampled *sampled = list.items; sampled < list.items + list.count; sampled++) {
        if (strcmp(sampled->function, function) != 0)
            continue;
        const struct path *path = &profile->paths[sampled->path];
        double seconds = path->activity != ACTIVITY_COMPUTATION ? 0
                         : profile->estimates                   ? sampled->cpu_seconds
                                                                : sampled->share * path->self.sum;
        *cpu_seconds += sampled->cpu_seconds;
        finding.seconds += seconds / profile->thread_slots;
        if (seconds > most) {
            most = seconds;
            finding.path = sampled->path;
        }
    }
    return finding;
}

/* The costliest native function that a line of Python calls, and the seconds of them all. */
static const struct estimate *native_part(const struct profile *profile, struct spot line, double *seconds)
{
    const struct estimate *entries = profile->estimates->entries.items, *costliest = NULL;
    for (size_t i = 0; i < profile->estimates->entries.count; i++) {
        const struct estimate *caller = entries[i].parent == NO_ID ? NULL : &entries[entries[i].parent];
        if (entries[i].form != ESTIMATE_LINE || !caller || caller->line != line.line ||
            strcmp(caller->file, line.file) != 0 || is_own_library(entries[i].module))
            continue;
        *seconds += profile->line_samples[i].seconds;
        if (!costliest || profile->line_samples[i].seconds > profile->line_samples[costliest - entries].seconds)
            costliest = &entries[i];
    }
    return costliest;
}

/* Such a line has the time of the native code that it calls, too. */
static bool report_python_line(struct search *search, struct spot line)
{
    const struct profile *profile = search->profile;
    def_id path = NO_ID;
    FOR_PATHS(id, profile) {
        const struct function *function = profile->paths[id].function;
        if (function->is_users && strcmp(function->name, line.function) == 0 &&
            (path == NO_ID || profile->paths[id].total > profile->paths[path].total))
            path = id;
    }
    double seconds = line.seconds / profile->thread_slots, native = 0;
    if (path == NO_ID || line.hits < LEAST_HITS || seconds < 0.4 * undisturbed_seconds(profile) ||
        !is_worth_a_hint(search, path))
        return false;
    const struct estimate *called = native_part(profile, line, &native);
    bool is_native = native > line.seconds / 2;
    const char *code = source_line(line.file, line.line);
    const char *library = is_native ? text_of(", mostly in native code such as %s of %s", short_name(called->name),
                                              basename(called->module))
                                    : "";
    return report(search,
                  (struct finding){FINDING_DOMINANT_LINE, path, seconds,
                                   text_of("One line of %s dominates the run", profile->paths[path].function->brief),
                                   text_of("%s of all samples, %s, fall there%s%s%s",
                                           percent_text(ratio(line.seconds, sampled_seconds(profile))),
                                           count_text(line.hits), library, code ? ": " : ".", code ? code : ""),
                                   is_native ? python_call_advice : python_advice, line.file, line.line, NULL});
}

static bool find_in_samples(struct search *search)
{
    const struct profile *profile = search->profile;
    struct spot line = hottest_of(profile, SPOTS_BY_LINE), function = hottest_of(profile, SPOTS_BY_FUNCTION);
    if (profile->estimates && line.line && strcmp(line.module, INTERPRETED_MARK) == 0)
        return report_python_line(search, line);
    if (function.hits < LEAST_HITS)
        return false;
    struct sampled_list list = sampled_by_path(profile);
    double cpu_seconds;
    struct finding finding = sampled_function(profile, list, line.function, &cpu_seconds);
    finding.seconds *= smaller(1, ratio(line.seconds, cpu_seconds));
    bool is_line = line.hits >= LEAST_HITS && finding.seconds >= 0.4 * undisturbed_seconds(profile);
    /* With estimates the tree has the functions, and a library's lines are of no use. */
    const struct function *owner = profile->paths[finding.path].function;
    if (profile->estimates &&
        !(is_line && owner->is_users && owner->amounts[AMOUNT_USER] > owner->amounts[AMOUNT_SYSTEM]))
        return false;
    struct spot hottest = is_line ? line : function;
    const char *name = hottest.function, *brief = short_name(name);
    if (is_line) {
        finding.file = line.file;
        finding.line = line.line;
    } else {
        finding = sampled_function(profile, list, name, &cpu_seconds);
        if (finding.seconds < 0.5 * profile->run_seconds || is_called(profile->paths[finding.path].function, name))
            return false;
    }
    const char *code = is_line ? source_line(finding.file, finding.line) : NULL;
    finding.kind = is_line ? FINDING_DOMINANT_LINE : FINDING_DOMINANT_FUNCTION;
    finding.title = text_of("%s%s dominates the run", is_line ? "One line of " : "", brief);
    finding.evidence =
        text_of("%s of all samples, %s, fall there%s%s", percent_text(ratio(hottest.seconds, sampled_seconds(profile))),
                count_text(hottest.hits), code ? ": " : ".", code ? code : "");
    if (!is_worth_a_hint(search, finding.path))
        return false;
    finding.advice = native_advice(search, finding.path);
    return report(search, finding);
}

static const char *calls_text(const struct profile *profile, const struct function *function)
{
    def_id caller = users_path(profile, function->hottest_path);
    if (!function->is_users && function->module && caller != NO_ID)
        return text_of(". It lies in %s, and is reached from %s", basename(function->module),
                       profile->paths[caller].brief);
    if (!function->is_users && function->is_interpreted && caller != NO_ID)
        return text_of(". It is reached from %s", profile->paths[caller].brief);
    if (function->visits <= 1 || is_function_estimated(function))
        return "";
    return text_of(", in %s of %s each", counted(function->visits, "call"),
                   seconds_text(seconds_on_cpu(function) / function->visits));
}

static void find_in_profile(struct search *search)
{
    const struct profile *profile = search->profile;
    const struct function *top = NULL;
    for (const struct function *function = profile->functions; function < profile->functions + profile->function_count;
         function++)
        if (function->activity == ACTIVITY_COMPUTATION && function->hottest_path != NO_ID &&
            (!top || seconds_on_cpu(function) > seconds_on_cpu(top)))
            top = function;
    double seconds = top ? seconds_on_cpu(top) / profile->thread_slots : 0;
    if (!top || seconds < 0.5 * undisturbed_seconds(profile) || !is_worth_a_hint(search, top->hottest_path) ||
        may_hide_device_runtime(profile, top->hottest_path))
        return;
    report(search,
           (struct finding){
               FINDING_DOMINANT_FUNCTION, top->hottest_path, seconds, text_of("%s dominates the run", top->brief),
               text_of("It takes %s of all computation%s.",
                       percent_text(smaller(1, ratio(seconds_on_cpu(top), profile->shares[SHARE_COMPUTATION]))),
                       calls_text(profile, top)),
               advice_for(search, top), .rank = NULL});
}

void find_dominant_code(struct search *search)
{
    if (!find_in_samples(search))
        find_in_profile(search);
}
