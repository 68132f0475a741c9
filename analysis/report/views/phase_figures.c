#include "history_view.h"

#include "detection.h"
#include "phases.h"
#include "run_notes.h"

/* POP's parallel efficiency, from the shares. */
static double efficiency_of(const struct profile *profile, const double *shares)
{
    double all = 0;
    for (enum share share = 0; share < SHARE_COUNT; share++)
        all += shares[share];
    bool has_only_teams = profile->thread_count > 1 && !isnan(profile->overall.parallel);
    for (uint32_t i = 0; i < profile->thread_count; i++)
        has_only_teams &= profile->threads[i].is_in_team;
    return has_only_teams ? ratio(useful_seconds(shares), all) : NAN;
}

static double *new_work_between(const struct profile *profile, double start, double end)
{
    double *seconds = new_seconds_between(profile, start, end);
    FOR_PATHS(id, profile)
        seconds[id] = is_among(profile->paths[id].activity, USEFUL) ? seconds[id] : 0;
    return seconds;
}

static bool is_part_of_run(const struct profile *profile, def_id id)
{
    return profile->paths[id].parent != NO_ID && profile->paths[id].elapsed_total.mean < 0.95 * profile->run_seconds;
}

/* The outermost function that has most of a phase's work, and little of the others'. */
static json_t *json_leader(const struct profile *profile, double start, double end)
{
    SCOPED double *own = new_work_between(profile, start, end), *all = new_work_between(profile, 0, INFINITY);
    struct focus focus = users_focus_of(profile, own);
    if (focus.amount <= 0 || !is_part_of_run(profile, focus.path))
        return json_null();
    def_id leader = focus.path;
    for (def_id id = leader; is_part_of_run(profile, id) && sum_in(profile, id, own) >= 0.8 * sum_in(profile, id, all);
         id = profile->paths[id].parent)
        leader = is_place(&profile->paths[id]) && !has_role(&profile->paths[id], "artificial") ? id : leader;
    return json_clean_text(profile->paths[leader].brief);
}

/* Its seconds are without MPI's start and end, as the run's are. Null if it is too short to be told from the steps. */
static json_t *json_phase(const struct profile *profile, double start, double end, double least_seconds)
{
    const struct intervals *intervals = intervals_of(profile);
    double shares[SHARE_COUNT] = {0}, seconds = 0;
    for (const struct interval *each = intervals->items; each < intervals->items + intervals->count; each++)
        for (enum share share = 0; share < SHARE_COUNT; share++)
            shares[share] += part_between(each, start, end) * each->shares[share];
    for (uint32_t rank = 0; rank < profile->rank_count; rank++)
        seconds += rank_between(intervals, rank, start, end).counted / (double)profile->rank_count;
    if (seconds < least_seconds)
        return json_null();
    return json_pack("{so so so so so so}", "start_seconds", json_number(start), "end_seconds", json_number(end),
                     "seconds", json_number(seconds), "percent",
                     json_number(100 * smaller(1, ratio(seconds, profile->run_seconds))), "parallel_efficiency",
                     json_number(efficiency_of(profile, shares)), "function", json_leader(profile, start, end));
}

json_t *new_phase_figures(const struct profile *profile)
{
    struct phases phases = phases_of(profile);
    if (!phases.is_known)
        return json_null();
    const struct intervals *intervals = intervals_of(profile);
    const struct interval *middle = &intervals->items[intervals->count / 2];
    struct steps steps = phases.steps;
    double step = steps.count ? step_seconds(steps.marks, last_mark(steps)) : NAN;
    double least = larger(larger(step, middle->end - middle->start), 0.02 * profile->run_seconds);
    /* The ranks of a run that was cut short end with their last snapshots. */
    double end = is_complete(&profile->experiment) ? intervals->items[intervals->count - 1].end : phases.end;
    json_t *steady = json_phase(profile, phases.start, phases.end, 0);
    json_object_update_new(
        steady, json_pack("{so so so}", "step_function",
                          steps.count ? json_clean_text(profile->paths[steps.marks->path].brief) : json_null(), "steps",
                          steps.count ? json_integer((json_int_t)phases.step_count) : json_null(), "step_seconds",
                          json_number(step)));
    return json_pack("{so so so}", "set_up", json_phase(profile, 0, phases.start, least), "steady", steady, "end",
                     json_phase(profile, phases.end, end, least));
}

static const char *phase_text(const char *name, const json_t *phase)
{
    const char *function = run_text(phase, "function");
    return text_of("%s %s (%s)%s%s", name, seconds_text(number_in(phase, "seconds")),
                   percent_text(number_in(phase, "percent") / 100), *function ? " in " : "", function);
}

const char *phases_text(const json_t *phases)
{
    const json_t *set_up = json_object_get(phases, "set_up"), *steady = json_object_get(phases, "steady"),
                 *end = json_object_get(phases, "end");
    if (!json_is_object(set_up) && !json_is_object(end))
        return "";
    const char *text = text_of("steady state %s", seconds_text(number_in(steady, "seconds")));
    if (number_in(steady, "steps") > 0)
        text = text_of("%s, %s of %s, one every %s", text, counted(number_in(steady, "steps"), "call"),
                       run_text(steady, "step_function"), seconds_text(number_in(steady, "step_seconds")));
    else
        text = phase_text("steady state", steady);
    if (number_in(steady, "parallel_efficiency") > 0 && number_in(steady, "percent") < 90)
        text = text_of("%s, efficiency %s", text, percent_text(number_in(steady, "parallel_efficiency")));
    return text_of("%s%s%s%s%s", json_is_object(set_up) ? phase_text("set-up", set_up) : "",
                   json_is_object(set_up) ? "; " : "", text, json_is_object(end) ? "; " : "",
                   json_is_object(end) ? phase_text("end", end) : "");
}
