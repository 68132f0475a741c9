#include "summary_view.h"

#include "cpus.h"
#include "formatting.h"
#include "gaps.h"
#include "history_view.h"
#include "paths.h"
#include "samples.h"
#include "tallies.h"
#include "thread_rows.h"

#include <math.h>
#include <stdlib.h>

static double metric_total(const struct profile *profile, const char *name)
{
    if (cubex_metric(profile->cubex, name) == NO_ID)
        return NAN;
    SCOPED double *values = new_path_values(profile, name);
    return sum_of(profile, values);
}

/* A sum is null unless all of its parts are known. */
static void add_resources(const struct profile *profile, json_t *hosts, json_t *job)
{
    double memory = 0, most_memory = 0, cpu_seconds = 0, joules = 0;
    FOR_RANKS(rank, profile) {
        memory += resource_of(rank, "peak_memory_bytes");
        most_memory = larger(most_memory, resource_of(rank, "peak_memory_bytes"));
        cpu_seconds += cpu_seconds_of(rank);
    }
    const char *host;
    json_t *unused;
    json_object_foreach(hosts, host, unused) {
        const json_t *energy = json_object_get(json_object_get(profile->experiment.run, "energy"), host);
        joules += energy ? number_in(energy, "joules") : NAN;
    }
    json_object_update_new(
        job, json_pack("{so so so so so so sO?}", "cpu_seconds", json_number(cpu_seconds), "memory_bytes",
                       json_number(memory), "most_memory_bytes", json_number(isnan(memory) ? NAN : most_memory),
                       "energy_joules", json_number(joules), "io_bytes_read",
                       json_number(metric_total(profile, "io_bytes_read")), "io_bytes_written",
                       json_number(metric_total(profile, "io_bytes_written")), "cpu_model",
                       json_object_get(json_object_get(profile->ranks->details, "resources"), "cpu_model")));
}

static json_t *json_job(const struct profile *profile)
{
    json_t *hosts = json_object(), *run = profile->experiment.run;
    FOR_RANKS(rank, profile)
        json_object_set_new(hosts, rank->host, json_null());
    const char *creator = cubex_attribute(profile->cubex, "Creator");
    const char *program =
        profile->path_count && has_role(profile->paths, "artificial") ? profile->paths->name : profile->source;
    json_t *job = json_pack("{so sO? sO? so si si sI so so}", "program", json_clean_text(program), "command",
                            json_object_get(run, "command"), "date", json_object_get(run, "date"), "creator",
                            creator ? json_clean_text(creator) : json_null(), "ranks",
                            (int)(profile->rank_count + profile->missing_ranks.count), "threads",
                            (int)profile->thread_count, "hosts", (json_int_t)json_object_size(hosts), "wall_seconds",
                            json_number(profile->wall_seconds), "run_seconds", json_number(profile->run_seconds));
    json_object_update_new(job, json_pack("{sI sI sb}", "all_ranks", (json_int_t)profile->job_ranks, "devices",
                                          (json_int_t)profile->device_count, "has_mpi", profile->has_mpi));
    json_object_update_new(job, json_pack("{sI so}", "workers", (json_int_t)profile->worker_count,
                                          "waiting_for_workers_seconds", json_number(profile->waiting_for_workers)));
    add_resources(profile, hosts, job);
    json_decref(hosts);
    return job;
}

static json_t *json_time(const struct profile *profile)
{
    json_t *time = json_object();
    double all = 0;
    for (enum share share = 0; share < SHARE_COUNT; share++)
        all += profile->shares[share];
    for (enum share share = 0; share < SHARE_COUNT; share++)
        json_object_set_new(time, share_keys[share],
                            json_pack("{so so}", "seconds", json_number(profile->shares[share]), "percent",
                                      json_number(100 * ratio(profile->shares[share], all))));
    /* Only computation has given its preemption to the share of that name. */
    double preempted[SHARE_COUNT + 1] = {0};
    FOR_PATHS(id, profile)
        preempted[share_of(profile->paths[id].activity)] += profile->paths[id].amounts[AMOUNT_PREEMPTED];
    for (enum share share = SHARE_MPI; share <= SHARE_GPU_WAIT; share++) {
        double seconds = profile->estimates ? smaller(preempted[share], profile->shares[share]) : NAN;
        json_object_update_new(json_object_get(time, share_keys[share]),
                               json_pack("{so so}", "preempted_seconds", json_number(seconds), "preempted_percent",
                                         json_number(profile->estimates ? 100 * ratio(seconds, all) : NAN)));
    }
    double in_kernel = 0;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        in_kernel += profile->threads[i].work_amounts[AMOUNT_SYSTEM];
    json_object_update_new(json_object_get(time, share_keys[SHARE_COMPUTATION]),
                           json_pack("{so so}", "system_seconds", json_number(profile->estimates ? in_kernel : NAN),
                                     "system_percent",
                                     json_number(profile->estimates ? 100 * ratio(in_kernel, all) : NAN)));
    return time;
}

static json_t *json_factors(struct factors factors)
{
    return json_pack("{so so so}", "parallel", json_number(factors.parallel), "load_balance",
                     json_number(factors.load_balance), "communication", json_number(factors.communication));
}

static json_t *json_device_factors(const struct profile *profile)
{
    const struct device_factors *factors = &profile->device_factors;
    if (!profile->devices.count && isnan(factors->offload))
        return json_null();
    return json_pack("{so so so so so}", "parallel", json_number(factors->parallel), "load_balance",
                     json_number(factors->load_balance), "communication", json_number(factors->communication),
                     "orchestration", json_number(factors->orchestration), "offload", json_number(factors->offload));
}

static json_t *json_efficiency(const struct profile *profile)
{
    json_t *efficiency = json_factors(profile->overall);
    json_object_set_new(efficiency, "mpi",
                        profile->has_mpi && !isnan(profile->mpi.parallel) ? json_factors(profile->mpi) : json_null());
    json_object_set_new(efficiency, "openmp",
                        profile->thread_count > profile->rank_count && !isnan(profile->openmp.parallel)
                            ? json_factors(profile->openmp)
                            : json_null());
    json_object_set_new(efficiency, "gpu", json_device_factors(profile));
    const json_t *replayed = profile->rank_count < profile->job_ranks || isnan(profile->mpi.parallel)
                                 ? NULL
                                 : json_object_get(profile->analysis, "efficiency");
    for (const char *const *key = (const char *[]){"serialisation", "transfer", NULL}; *key; key++)
        json_object_set_new(efficiency, *key, json_number(replayed ? number_in(replayed, *key) : NAN));
    return efficiency;
}

static size_t counter_sources(const struct profile *profile)
{
    json_auto_t *sources = new_tally(profile, "counters", (const char *[]){"source", NULL});
    return json_array_size(sources);
}

/* The functions that the wrapper kept from being inlined, and that are throttled or take a good part of the time. */
static json_t *json_out_of_line(const struct profile *profile)
{
    const double least_share = 0.05;
    json_t *kept = json_object(), *hot = json_array();
    const json_t *recorded = json_object_get(profile->experiment.run, "out_of_line");
    FOR_LIST(function, recorded)
        json_object_set_new(kept, run_text(function, "name"), json_null());
    SCOPED double *seconds = NEW(double, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++)
        seconds[i] = profile->functions[i].total;
    SCOPED size_t *order = falling_order(seconds, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct function *function = &profile->functions[order[i]];
        if ((function->is_throttled || function->total >= least_share * profile->run_seconds * profile->rank_count) &&
            json_object_del(kept, function->name) == 0)
            json_array_append_new(hot, json_clean_text(function->name));
    }
    json_decref(kept);
    return hot;
}

/* How much longer work on a CPU has taken by the wall clock. */
static double stretch_by_preemption(const struct profile *profile)
{
    double on_cpu = 0, preempted = 0;
    for (const struct thread *thread = profile->threads; thread < profile->threads + profile->thread_count; thread++) {
        on_cpu += thread->amounts[AMOUNT_USER] + thread->amounts[AMOUNT_SYSTEM];
        preempted += thread->amounts[AMOUNT_PREEMPTED];
    }
    return on_cpu >= LEAST_HITS * 0.01 ? 1 + preempted / on_cpu : 1;
}

/* What a visit costs is taken from benchmarks, as a run cannot time its own hooks. Samples in instr's libraries count
 * instead if they show more, as they do with a trace. They miss the system calls that read counters. */
static json_t *json_overhead(const struct profile *profile)
{
    const double own_visit = 30e-9, own_library_visit = 60e-9, python_visit = 60e-9, foreign_visit = 100e-9,
                 counter_visit = 3e-6;
    double counting = (double)counter_sources(profile) * counter_visit;
    const char *creator = cubex_attribute(profile->cubex, "Creator");
    bool is_own = creator && starts_with(creator, "instr");
    double seconds = profile->shares[SHARE_MEASUREMENT];
    json_t *throttled = json_array();
    for (const struct function *function = profile->functions; function < profile->functions + profile->function_count;
         function++)
        if (function->is_throttled)
            json_array_append_new(throttled, json_clean_text(function->name));
    FOR_RANKS(rank, profile)
        seconds += json_number_value(json_object_get(rank->details, "bookkeeping_seconds"));
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        bool is_hooked = path->activity == ACTIVITY_COMPUTATION && has_role(path, "function");
        /* Throttled tasks go on being counted, which costs next to nothing. */
        if (path->function->is_throttled && starts_with(path->function->role, "task"))
            continue;
        seconds += path->visits * (counting + (!is_own                          ? foreign_visit
                                               : path->function->is_interpreted ? python_visit
                                               : is_hooked                      ? own_visit
                                                                                : own_library_visit));
    }
    struct spots modules = spots_of(profile, SPOTS_BY_MODULE);
    double sampled = 0;
    FOR_SPOTS(spot, modules)
        if (is_own_library(spot->module) && spot->hits >= LEAST_HITS)
            sampled += spot->seconds;
    seconds = smaller(larger(seconds, sampled) * stretch_by_preemption(profile) / profile->thread_slots,
                      profile->run_seconds);
    double writing = json_number_value(json_object_get(profile->experiment.run, "writing_seconds"));
    return json_pack("{so so so so so sO? sb}", "estimated_seconds", json_number(seconds + writing),
                     "estimated_percent", json_number(100 * ratio(seconds + writing, profile->run_seconds + writing)),
                     "writing_seconds", json_number(writing), "throttled", throttled, "out_of_line",
                     json_out_of_line(profile), "hooks_precede_optimisation",
                     json_object_get(profile->experiment.run, "hooks_precede_optimisation"), "throttled_are_sampled",
                     profile->estimates != NULL);
}

/* Only computation counts: a runtime that spins while it waits would hide the rest. */
static json_t *json_sampled(const struct profile *profile)
{
    enum { MOST_FUNCTIONS = 4 };
    const double least_seconds = 0.05;
    struct sampled_list list = sampled_by_path(profile);
    json_t *top = json_array(), *firsts = json_object(); /* each function's first entry holds its sum */
    double *seconds = NEW(double, list.count), all = 0;
    for (size_t i = 0; i < list.count; i++) {
        const struct sampled *sampled = &list.items[i];
        if (!profile->paths[sampled->path].is_selected || !is_among(profile->paths[sampled->path].activity, USEFUL))
            continue;
        if (!json_object_get(firsts, sampled->function))
            json_object_set_new(firsts, sampled->function, json_integer((json_int_t)i));
        seconds[json_integer_value(json_object_get(firsts, sampled->function))] += sampled->cpu_seconds;
        all += sampled->cpu_seconds;
    }
    SCOPED size_t *order = falling_order(seconds, list.count);
    for (size_t i = 0; i < list.count && i < MOST_FUNCTIONS && seconds[order[i]] >= least_seconds; i++)
        json_array_append_new(top, json_pack("{ss so}", "function", list.items[order[i]].function, "percent",
                                             json_number(100 * seconds[order[i]] / all)));
    free(seconds);
    json_decref(firsts);
    return top;
}

static json_t *json_unmeasured(const struct profile *profile)
{
    json_t *list = json_array();
    for (size_t i = 0; i < profile->unmeasured.count; i++) {
        const struct unmeasured *each = &profile->unmeasured.items[i];
        json_array_append_new(list, json_pack("{ss so so}", "kind", gap_keys[each->gap], "what",
                                              json_clean_text(each->what), "advice", json_clean_text(each->advice)));
    }
    return list;
}

json_t *new_job_figures(const struct profile *profile)
{
    json_t *notes = json_array();
    struct cpu_sharing sharing = worst_cpu_sharing(profile);
    if (is_oversubscribed(profile, sharing))
        json_array_append_new(
            notes, json_clean_text(text_of("%s share %s on %s. That in itself makes them wait for each other.",
                                           counted(sharing.threads, "thread"), counted(sharing.cpus, "CPU"),
                                           profile->ranks[sharing.first->rank].host)));
    const json_t *recorded = json_object_get(profile->experiment.run, "notes");
    FOR_LIST(note, recorded)
        if (json_is_string(note))
            json_array_append(notes, (json_t *)note);
    if (*profile->experiment.run_problem.text)
        json_array_append_new(notes, json_clean_text(profile->experiment.run_problem.text));
    if (profile->samples_problem)
        json_array_append_new(notes, json_clean_text(profile->samples_problem));
    if (intervals_of(profile)->problem)
        json_array_append_new(notes, json_clean_text(intervals_of(profile)->problem));
    if (profile->analysis_problem)
        json_array_append_new(notes, json_clean_text(profile->analysis_problem));
    struct preemption preemption = worst_preemption(profile);
    bool holds_others_up = profile->estimates && profile->thread_count > 1;
    if ((!sharing.first || (profile->estimates && !sharing.is_bound)) &&
        preemption.lost_seconds > larger(0.1, profile->run_seconds / (holds_others_up ? 10 : 5)))
        json_array_append_new(
            notes, json_clean_text(text_of(
                       "Rank %u on %s was preempted %s, and without a CPU for about %s of the run%s. %s",
                       preemption.rank->number, preemption.rank->host,
                       counted(resource_of(preemption.rank, "involuntary_switches"), "time"),
                       percent_text(preemption.lost_seconds / profile->run_seconds),
                       holds_others_up ? ", at work or while it waited" : "",
                       !profile->estimates ? "If other programs were running, the times and findings reflect that."
                       : holds_others_up
                           ? "That and the others' waiting for it are no flaw of the program, and make no finding."
                           : "That is no flaw of the program, and makes no finding.")));
    return json_pack("{so so so so so so so so}", "job", json_job(profile), "time", json_time(profile), "efficiency",
                     json_efficiency(profile), "overhead", json_overhead(profile), "sampled", json_sampled(profile),
                     "phases", new_phase_figures(profile), "unmeasured", json_unmeasured(profile), "notes", notes);
}
