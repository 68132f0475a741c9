#include "detection.h"

#include "helpers.h"
#include "sampled_time.h"

#include <stdlib.h>
#include <string.h>

bool report_at_any_cost(struct search *search, struct finding finding)
{
    if (finding_gaps[finding.kind] & search->profile->gaps)
        return false;
    if (!finding.file) {
        const struct function *source = source_of(search->profile, finding.path);
        finding.file = source->file;
        finding.line = source->line;
    }
    if (search->is_oversubscribed && finding.kind <= FINDING_COMMUNICATION && finding.kind != FINDING_SERIAL_CODE)
        finding.advice =
            text_of("First run with a CPU for each thread, as sharing them adds to this. %s", finding.advice);
    PUSH(&search->found, finding);
    return true;
}

bool report(struct search *search, struct finding finding)
{
    if (finding.kind >= FINDING_THREAD_IMBALANCE && finding.kind <= FINDING_INTERPRETER_LOCK &&
        finding.kind != FINDING_SERIAL_CODE)
        finding.seconds *= 1 - hidden_share_in(search, finding.path);
    return finding.seconds >= search->least_seconds && report_at_any_cost(search, finding);
}

double reported_imbalance(const struct search *search)
{
    double seconds = 0;
    for (size_t i = 0; i < search->found.count; i++)
        if (search->found.items[i].kind <= FINDING_SLOW_NODE)
            seconds += search->found.items[i].seconds;
    return seconds;
}

/* The work is then known only by samples, so the threshold is higher. */
double least_imbalance(const struct search *search, double stretch)
{
    return search->least_seconds * smaller(larger(1, stretch), 1.5) + search->misplaced;
}

struct focus focus_of(const struct profile *profile, const double *amounts)
{
    double *sums = NEW(double, profile->path_count), all = 0;
    struct focus focus = {0};
    for (def_id id = profile->path_count; id--;) {
        def_id parent = profile->paths[id].parent;
        sums[id] += amounts[id];
        all += amounts[id];
        if (parent != NO_ID)
            sums[parent] += sums[id];
        else if (sums[id] >= focus.amount)
            focus = (struct focus){id, sums[id]};
    }
    /* Paths with more than half lie on one line of descent, so the last is the deepest. */
    FOR_PATHS(id, profile)
        if (all > 0 && sums[id] >= all * 2 / 3 && is_place(&profile->paths[id]))
            focus = (struct focus){id, sums[id]};
    free(sums);
    return focus;
}

struct focus users_focus_of(const struct profile *profile, const double *amounts)
{
    struct focus focus = focus_of(profile, amounts);
    double all = sum_of(profile, amounts);
    FOR_SUBTREE(id, profile, focus.path) {
        const struct path *path = &profile->paths[id];
        if (!path->function->is_users || path->is_device || path->total >= 0.9 * profile->paths[focus.path].total ||
            path->total < profile->paths[focus.path].total / 100)
            continue;
        double amount = sum_in(profile, id, amounts);
        if (all > 0 && amount >= all * 2 / 3)
            return (struct focus){id, amount};
    }
    return focus;
}

def_id largest_in(const struct profile *profile, def_id top, const double *amounts)
{
    def_id largest = top;
    FOR_SUBTREE(id, profile, top)
        if (amounts[id] > amounts[largest])
            largest = id;
    return largest;
}

/* The function to name for a path: of a library's, the one that the program calls. */
static const struct function *named_part(const struct profile *profile, def_id top, def_id id)
{
    while (id != top && !profile->paths[id].function->is_users &&
           !profile->paths[profile->paths[id].parent].function->is_users)
        id = profile->paths[id].parent;
    return profile->paths[id].function;
}

static const char *inner_text(const struct profile *profile, def_id top, const struct function *part,
                              const double *amounts, double all)
{
    FOR_SUBTREE(id, profile, top)
        if (amounts[id] > all / 2 && profile->paths[id].function != part && named_part(profile, top, id) == part)
            return text_of(", led by %s", profile->paths[id].brief);
    return "";
}

const char *parts_text(const struct profile *profile, def_id top, const double *amounts)
{
    enum { MOST_PARTS = 3 };
    double *sums = NEW(double, profile->function_count), all = 0, named = 0;
    FOR_SUBTREE(id, profile, top) {
        sums[named_part(profile, top, id) - profile->functions] += amounts[id];
        all += amounts[id];
    }
    size_t *order = falling_order(sums, profile->function_count), count = 0;
    const char *parts[MOST_PARTS];
    for (; count < MOST_PARTS && count < profile->function_count && sums[order[count]] > all / 20; count++) {
        const struct function *part = &profile->functions[order[count]];
        parts[count] =
            text_of("%s (%s%s%s)", part->brief, is_function_estimated(part) ? "~" : "",
                    seconds_text(sums[order[count]]), inner_text(profile, top, part, amounts, sums[order[count]]));
        named += sums[order[count]];
    }
    bool adds_information = count > 1 || (count && &profile->functions[order[0]] != profile->paths[top].function);
    free(order);
    free(sums);
    return !adds_information ? ""
                             : text_of(" %s in %s.", named > all / 2 ? "Most of it is" : "The largest parts are",
                                       list_text(parts, count));
}

struct waste waste_begin(const struct profile *profile)
{
    double *block = NEW(double, 2 * (size_t)profile->path_count);
    return (struct waste){.shares = block, .seconds = block + profile->path_count};
}

/* Goes through the paths among which samples have divided the self time of `top`. */
static def_id next_own(const struct profile *profile, def_id top, def_id id)
{
    for (id++; id < profile->paths[top].end && profile->paths[id].stored != NO_ID;)
        id = profile->paths[id].end;
    return id;
}

void waste_add(struct waste *waste, const struct profile *profile, def_id path, double share, double loop_seconds)
{
    const struct path *call = &profile->paths[path];
    waste->shares[path] = smaller(1, share);
    def_id caller = call->parent;
    if (caller == NO_ID || profile->paths[caller].activity != ACTIVITY_COMPUTATION || loop_seconds <= 0)
        return;
    double own = 0;
    for (def_id id = caller; id < profile->paths[caller].end; id = next_own(profile, caller, id))
        own += profile->paths[id].self.sum;
    for (def_id id = caller; id < profile->paths[caller].end; id = next_own(profile, caller, id))
        waste->shares[id] = smaller(1, waste->shares[id] + ratio(call->visits * loop_seconds, own));
}

static bool is_wasted_call(const struct waste *waste, const struct profile *profile, def_id id)
{
    return waste->shares[id] > 0 && profile->paths[id].activity != ACTIVITY_COMPUTATION;
}

bool waste_is_large(struct waste *waste, const struct search *search)
{
    const struct profile *profile = search->profile;
    double most = 0;
    FOR_PATHS(id, profile) {
        waste->shares[id] *= 1 - search->hidden[id];
        waste->seconds[id] = waste->shares[id] * profile->paths[id].self.elapsed.mean;
        most += waste->shares[id] * profile->paths[id].self.elapsed.max;
    }
    if (most < search->least_seconds)
        return false;
    /* The place to change is the code that makes the calls. */
    waste->path = focus_of(profile, waste->seconds).path;
    while (profile->paths[waste->path].activity != ACTIVITY_COMPUTATION && profile->paths[waste->path].parent != NO_ID)
        waste->path = profile->paths[waste->path].parent;
    waste->path = place_of(profile, waste->path);
    while (profile->paths[waste->path].function->traits & TRAIT_PICKLING)
        waste->path = place_of(profile, profile->paths[waste->path].parent);
    SCOPED double *sum = NEW(double, profile->thread_count);
    FOR_SUBTREE(id, profile, waste->path)
        if (waste->shares[id] > 0)
            add_row_to(profile, sum, waste->shares[id], new_self_row(profile, id));
    waste->elapsed = distribution_of(profile, sum).elapsed;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        waste->threads += sum[i] > waste->elapsed.max / 10;
    return waste->elapsed.max >= search->least_seconds;
}

double waste_total(const struct waste *waste, const struct profile *profile, const double *values)
{
    double total = 0;
    FOR_SUBTREE(id, profile, waste->path)
        if (is_wasted_call(waste, profile, id))
            total += values ? values[id] : profile->paths[id].visits;
    return total;
}

def_id waste_main_call(const struct waste *waste, const struct profile *profile)
{
    def_id largest = NO_ID;
    FOR_SUBTREE(id, profile, waste->path)
        if (is_wasted_call(waste, profile, id) && (largest == NO_ID || waste->seconds[id] > waste->seconds[largest]))
            largest = id;
    return largest == NO_ID ? waste->path : largest;
}

void report_waste(struct search *search, const struct waste *waste, struct finding finding)
{
    if (report(search, finding))
        FOR_SUBTREE(id, search->profile, waste->path)
            search->explained[id] = smaller(1, search->explained[id] + waste->shares[id]);
}

/* Whether a site in another file than the caller's is code that was inlined into it, from a header of the user's. */
static bool is_inlined_site(const struct profile *profile, const struct function *caller, const json_t *site)
{
    const char *file = run_text(site, "file"), *function = run_text(site, "function");
    for (const struct function *other = profile->functions; other < profile->functions + profile->function_count;
         other++)
        if (strcmp(other->file, file) == 0 && strcmp(other->name, function) == 0)
            return false;
    return *file && is_called(caller, function) && !is_installed_header(file, caller->file);
}

/* A site in inlined code bears the name of the function around it, so the caller's lines count as well. */
static bool is_site_in(const struct profile *profile, const struct function *caller, const json_t *site)
{
    double line = number_in(site, "line");
    if (strcmp(run_text(site, "file"), caller->file) != 0)
        return is_inlined_site(profile, caller, site);
    for (const struct function *other = profile->functions; other < profile->functions + profile->function_count;
         other++)
        if (other->line > caller->line && other->line <= line && strcmp(other->role, "function") == 0 &&
            strcmp(other->file, caller->file) == 0)
            return false;
    return line >= caller->line;
}

void place_at_call(const struct profile *profile, def_id path, struct finding *finding)
{
    const struct path *call = &profile->paths[path];
    if (call->parent == NO_ID)
        return;
    const struct function *caller = source_of(profile, call->parent);
    const json_t *sites = json_object_get(profile->ranks[call->self.ranks.max_rank].details, "mpi_call_sites");
    double longest = 0;
    FOR_LIST(entry, sites) {
        const json_t *site = json_object_get(entry, "site");
        double seconds = number_in(entry, "seconds");
        if (seconds > longest && strcmp(run_text(entry, "call"), call->function->name) == 0 &&
            is_site_in(profile, caller, site)) {
            longest = seconds;
            finding->file = run_text(site, "file");
            finding->line = (uint32_t)json_integer_value(json_object_get(site, "line"));
        }
    }
}
