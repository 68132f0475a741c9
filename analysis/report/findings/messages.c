/* Time in MPI that load imbalance does not account for. */
#include "detection.h"

#include "layout.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MANY_CALLS = 1000, SMALL_MESSAGE_BYTES = 1024 };

static bool polls(const struct path *path)
{
    return path->activity == ACTIVITY_MPI && path->function->traits & TRAIT_POLL;
}

/* The mean over the ranks, but for one that the others may be waiting for. */
static double job_seconds(const struct profile *profile, const struct waste *waste)
{
    double ranks = profile->rank_count;
    return smaller(waste->elapsed.max, waste->elapsed.mean * (waste->threads < ranks ? ratio(ranks, ranks - 1) : 1));
}

void find_polling(struct search *search)
{
    const struct profile *profile = search->profile;
    SCOPED struct waste waste = waste_begin(profile);
    FOR_PATHS(id, profile) {
        const struct path *path = &profile->paths[id];
        if (polls(path) && path->visits >= (double)MANY_CALLS * path->visitors && path->visits > 0)
            waste_add(&waste, profile, id, 1, 2 * path->self.sum / path->visits);
    }
    if (!waste_is_large(&waste, search))
        return;
    def_id call = waste_main_call(&waste, profile);
    const struct rank *rank = &profile->ranks[waste.elapsed.max_rank];
    struct finding finding = {
        FINDING_POLLING,
        waste.path,
        job_seconds(profile, &waste),
        text_of("Polling with %s in %s", profile->paths[call].brief, profile->paths[waste.path].brief),
        text_of("The ranks ask %s times whether a message has come. Rank %u spends %s on that.",
                count_text(waste_total(&waste, profile, NULL)), rank->number, seconds_text(waste.elapsed.max)),
        "Do useful work between the tests. If there is none, block in MPI_Wait or MPI_Probe, and find out why the "
        "sender is late.",
        .rank = rank};
    place_at_call(profile, call, &finding);
    report_waste(search, &waste, finding);
}

static bool is_transfer(const struct path *path)
{
    return path->activity == ACTIVITY_MPI && !polls(path) && !starts_with(path->function->role, "file io") &&
           !has_role(path, "barrier");
}

/* A message is counted where its bytes are: at the send, and at the call that completes the receive. */
static double messages_at(const struct profile *profile, def_id id, const double *bytes)
{
    const struct path *path = &profile->paths[id];
    if (bytes[id] == 0 || !is_transfer(path))
        return 0;
    /* A collective's bytes are those of a message to and from each rank. */
    return path->visits * (is_blocking_collective(path) ? 2.0 * path->visitors : 1);
}

static void add_small_messages(struct waste *waste, const struct search *search, def_id caller, const double *bytes)
{
    const struct profile *profile = search->profile;
    /* Of a call that takes longer, the rest is taken for waiting, which larger messages would not shorten. But no rank
     * can wait for the others' work longer than that takes in all. */
    const double longest_call = 10 * MICROSECOND;
    double all_work =
        isnan(profile->mpi.parallel) ? INFINITY : profile->mpi.parallel * profile->run_seconds * profile->rank_count;
    double messages = 0, volume = 0;
    FOR_CHILDREN(id, profile, caller) {
        messages += is_blocking_collective(&profile->paths[id]) ? 0 : messages_at(profile, id, bytes);
        volume += is_blocking_collective(&profile->paths[id]) ? 0 : bytes[id];
    }
    FOR_CHILDREN(id, profile, caller) {
        const struct path *path = &profile->paths[id];
        bool is_small = is_blocking_collective(path) ? bytes[id] < SMALL_MESSAGE_BYTES * messages_at(profile, id, bytes)
                                                     : volume < SMALL_MESSAGE_BYTES * messages;
        /* Preemption makes the others wait as well, but between calls this dense it only lengthens the flood. */
        double awaited = all_work + (path->visits * longest_call < all_work ? search->preemption_delay : 0);
        if (is_small && is_transfer(path) && path->visits >= (double)MANY_CALLS * path->visitors && path->visits > 0)
            waste_add(
                waste, profile, id,
                larger(ratio(path->visits * longest_call, path->self.sum), 1 - ratio(awaited, path->self.elapsed.max)),
                smaller(longest_call, path->self.sum / path->visits));
    }
}

static double *new_message_bytes(const struct profile *profile)
{
    static const char *const metrics[] = {"bytes_sent", "bytes_received", "bytes_put", "bytes_get"};
    double *bytes = NEW(double, profile->path_count);
    for (size_t i = 0; i < LENGTH(metrics); i++)
        add_path_values(profile, metrics[i], bytes);
    return bytes;
}

void find_small_messages(struct search *search)
{
    const struct profile *profile = search->profile;
    if (profile->shares[SHARE_MPI] < search->least_seconds / 2)
        return;
    SCOPED double *bytes = new_message_bytes(profile);
    SCOPED struct waste waste = waste_begin(profile);
    FOR_PATHS(id, profile)
        add_small_messages(&waste, search, id, bytes);
    if (!waste_is_large(&waste, search))
        return;
    double *messages = NEW(double, profile->path_count), calls = waste_total(&waste, profile, NULL);
    FOR_SUBTREE(id, profile, waste.path)
        messages[id] = messages_at(profile, id, bytes);
    def_id call = waste_main_call(&waste, profile);
    struct finding finding = {
        FINDING_SMALL_MESSAGES,
        waste.path,
        job_seconds(profile, &waste),
        text_of("A flood of small messages in %s", profile->paths[waste.path].brief),
        text_of("%s MPI calls, led by %s, move %s a message on average. At that size each call costs the same, "
                "whatever it carries.",
                count_text(calls), profile->paths[call].brief,
                bytes_text(ratio(waste_total(&waste, profile, bytes), waste_total(&waste, profile, messages)))),
        is_blocking_collective(&profile->paths[call])
            ? "Combine the values of several calls into one array and one collective."
            : "Pack what goes to the same rank into one message, by hand or with a derived datatype.",
        .rank = &profile->ranks[waste.elapsed.max_rank]};
    place_at_call(profile, call, &finding);
    report_waste(search, &waste, finding);
    free(messages);
}

/* Imbalance that is too scattered for a finding of its own is still not the fault of communication. */
static double seconds_lost_to_imbalance(const struct search *search)
{
    const struct profile *profile = search->profile;
    double reported = reported_imbalance(search), early_ends = 0;
    FOR_RANKS(rank, profile)
        early_ends += (profile->run_seconds - rank->seconds) / profile->rank_count;
    return larger(reported, (profile->mpi.communication - profile->mpi.parallel) * profile->run_seconds) - early_ends;
}

/* With a trace, waiting is put down to the delays that cause it, less those that have a finding already. */
static void use_measured_waits(const struct search *search, const double *seconds, struct finding *finding)
{
    const struct profile *profile = search->profile;
    double transfers = 0, *causes = NEW(double, profile->path_count);
    FOR_PATHS(id, profile) {
        transfers += seconds[id] * (1 - smaller(1, ratio(profile->waits[id], profile->paths[id].self.sum)));
        causes[id] = profile->delay_costs[id] / profile->thread_slots;
    }
    for (size_t i = 0; i < search->found.count; i++) {
        const struct finding *earlier = &search->found.items[i];
        double within = sum_in(profile, earlier->path, causes);
        FOR_SUBTREE(id, profile, earlier->path)
            causes[id] *= earlier->kind <= FINDING_SLOW_NODE ? larger(0, 1 - ratio(earlier->seconds, within)) : 1;
    }
    struct focus cause = focus_of(profile, causes);
    while (is_among(profile->paths[cause.path].activity, GPU_RUNTIME) && profile->paths[cause.path].parent != NO_ID)
        cause.path = profile->paths[cause.path].parent;
    const char *split = text_of("In the trace, %s of the time in MPI is waiting and %s is transfer",
                                seconds_text(larger(0, finding->seconds - transfers)),
                                seconds_text(smaller(transfers, finding->seconds)));
    if (transfers > finding->seconds / 2 || cause.amount == 0) {
        finding->title = text_of("%s in %s", transfers > finding->seconds / 2 ? "Slow transfers" : "Waiting",
                                 profile->paths[finding->path].brief);
        finding->evidence = text_of("%s.%s", split, parts_text(profile, finding->path, seconds));
        finding->advice = "Send less, or overlap transfers with work by non-blocking calls. Between hosts, MPI "
                          "should use the fast network and not TCP.";
    } else {
        finding->evidence = text_of("%s, led by %s. The delays that cause the waits arise here.%s", split,
                                    profile->paths[largest_in(profile, finding->path, seconds)].brief,
                                    parts_text(profile, cause.path, causes));
        finding->title = text_of("Ranks take turns at being late in %s", profile->paths[cause.path].brief);
        finding->advice = "Even out each step, or let ranks work ahead: send early, receive late, and use "
                          "non-blocking collectives. 'instr-analyze' predicts the gain.";
        finding->path = cause.path;
        finding->file = NULL;
    }
    free(causes);
}

static bool has_trace(const struct profile *profile)
{
    const char *directory = profile->experiment.directory;
    return fnmatch("*.otf2", profile->source, 0) == 0 ||
           (directory && access(text_of("%s/" TRACE_NAME ".otf2", directory), F_OK) == 0);
}

void find_communication(struct search *search)
{
    const struct profile *profile = search->profile;
    double *seconds = NEW(double, profile->path_count), in_mpi = 0;
    def_id call = 0;
    FOR_PATHS(id, profile) {
        if (profile->paths[id].activity == ACTIVITY_MPI && !profile->paths[id].is_apart)
            in_mpi += seconds[id] = unclaimed_share(search, id) * profile->paths[id].self.elapsed.mean;
        call = seconds[id] > seconds[call] ? id : call;
    }
    double uneven = larger(0, seconds_lost_to_imbalance(search));
    double cost = in_mpi - uneven - search->seconds_without_cpu, wait = waiting_in(profile, call);
    double surely = smaller(cost, in_mpi - reported_imbalance(search) - search->preemption_delay);
    if (surely >= 2 * search->least_seconds) {
        def_id place = focus_of(profile, seconds).path;
        const char *parts = parts_text(profile, place, seconds);
        struct finding finding = {
            FINDING_COMMUNICATION,
            place,
            cost,
            text_of("Waiting and transfers in %s", profile->paths[place].brief),
            text_of("A rank spends %s in MPI, and uneven totals of work explain %s.%s%s", seconds_text(in_mpi),
                    uneven < in_mpi / 50 ? "none of it" : text_of("only %s", seconds_text(uneven)), parts,
                    isnan(wait)
                        ? ""
                        : text_of(" About %s of the time in %s is waiting for late ranks.",
                                  percent_text(ratio(wait, profile->paths[call].total)), profile->paths[call].brief)),
            text_of("The ranks take turns at being late, or the transfers are slow. %s tells which. Non-blocking calls "
                    "let work go on meanwhile.",
                    has_trace(profile) ? "Run instr-analyze on the trace, and this report then"
                                       : "Run with INSTR_ENABLE_TRACING=true, and instr-analyze"),
            .rank = NULL};
        place_at_call(profile, place, &finding);
        if (profile->waits)
            use_measured_waits(search, seconds, &finding);
        if (surely < 0.8 * cost)
            finding.evidence = text_of("%s Up to %s of the cost may come from preempted ranks.", finding.evidence,
                                       seconds_text(cost - surely));
        report(search, finding);
    }
    free(seconds);
}
