/* Allocating again and again, and touching memory for the first time. */
#include "detection.h"

#include "memory_time.h"
#include "samples.h"

#include <stdlib.h>

#define LEAST_EVIDENCE 0.05 /* seconds of samples */

/* The first release kept only lists of the hottest functions, and nothing of faults. Without its symbols, libc's inner
 * functions count where the allocator's outer ones are busy too. Gives the time of --memory's bookkeeping. */
static double add_listed_samples(struct waste *waste, const struct profile *profile, const double *bytes)
{
    struct sampled_list list = sampled_by_path(profile);
    double(*shares)[CODE_COUNT] = allocate(profile->path_count, sizeof *shares), bookkeeping = 0, evidence = 0;
    for (size_t i = 0; i < list.count; i++) {
        enum memory_code code = memory_code_of(list.items[i].function, list.items[i].module);
        shares[list.items[i].path][code] += list.items[i].share;
        evidence += code == CODE_OTHER ? 0 : list.items[i].cpu_seconds;
    }
    FOR_PATHS(id, profile) {
        const double *share = shares[id];
        if (evidence < LEAST_EVIDENCE || profile->paths[id].activity != ACTIVITY_COMPUTATION ||
            !(share[CODE_ALLOCATOR] > 0 || bytes[id] > 0))
            continue;
        double counted_share =
            bytes[id] > 0 && share[CODE_ALLOCATOR] + share[CODE_UNNAMED_LIBC] > share[CODE_BOOKKEEPING] / 20
                ? share[CODE_BOOKKEEPING]
                : 0;
        bool is_inner = share[CODE_UNNAMED_LIBC] < 20 * (share[CODE_ALLOCATOR] + counted_share);
        waste->shares[id] =
            smaller(1, share[CODE_ALLOCATOR] + counted_share + (is_inner ? share[CODE_UNNAMED_LIBC] : 0));
        bookkeeping += counted_share * profile->paths[id].self.elapsed.mean;
    }
    free(shares);
    return bookkeeping;
}

static void leave_out_explained(struct waste *waste, const struct search *search)
{
    FOR_PATHS(id, search->profile)
        waste->shares[id] = search->explained[id] >= 1 ? 0 : waste->shares[id];
}

/* Of sums over the threads. */
static double elapsed_in(const struct profile *profile, def_id top, const double *seconds)
{
    double sum = 0;
    FOR_SUBTREE(id, profile, top)
        sum += ratio(seconds[id], profile->paths[id].self.sum) * profile->paths[id].self.elapsed.mean;
    return sum;
}

static void add_seconds(struct waste *waste, const struct profile *profile, const double *seconds)
{
    FOR_PATHS(id, profile)
        waste->shares[id] = smaller(1, waste->shares[id] + ratio(seconds[id], profile->paths[id].self.sum));
}

/* A mean over the ranks, like the seconds that stand beside it. */
static const char *faults_text(const struct profile *profile, def_id top, const double *counts)
{
    return text_of("%s%s", counted(ratio(sum_in(profile, top, counts), profile->rank_count), "page fault"),
                   profile->rank_count > 1 ? " a rank" : "");
}

/* `time` is NULL without estimates. */
static struct finding allocation_in(const struct profile *profile, const struct waste *waste, const double *bytes,
                                    const struct memory_time *time, double bookkeeping)
{
    const struct path *path = &profile->paths[waste->path];
    double cost = waste->elapsed.mean, volume = sum_in(profile, waste->path, bytes);
    double faulting = time ? smaller(cost, elapsed_in(profile, waste->path, time->repeated)) : 0;
    bool has_faults = time && faulting > cost / 10, is_python = is_in_python(profile, waste->path);
    return (struct finding){
        FINDING_ALLOCATION,
        waste->path,
        cost,
        text_of("Allocation in a hot path, in %s", path->brief),
        text_of(
            "%s of its time goes to allocating and freeing%s.%s%s%s",
            percent_text(smaller(1, ratio(cost, path->elapsed_total.mean))),
            volume > 0 ? text_of(" %s", bytes_text(volume)) : "",
            has_faults
                ? text_of(" That includes %s for %s, on memory that went back to the kernel since it was last used.",
                          seconds_text(faulting), faults_text(profile, waste->path, time->repeated_count))
                : "",
            parts_text(profile, waste->path, waste->seconds),
            bookkeeping > cost / 10
                ? text_of(" Counting them for --memory takes %s of that.", seconds_text(smaller(bookkeeping, cost)))
                : ""),
        text_of("Allocate once, outside the loop, and use the memory again; %s.%s%s",
                is_python ? "with NumPy, avoid temporary arrays by out= and operators such as +="
                          : "reserve() containers ahead",
                has_faults ? " Until then, MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_ at 1000000000 make glibc "
                             "keep it."
                           : "",
                volume > 0  ? ""
                : is_python ? " 'instr-run --memory' shows who allocates how much."
                            : " 'instr --memory' shows who allocates how much."),
        .rank = NULL};
}

static void report_allocation(struct search *search, const double *bytes, const struct memory_time *time)
{
    const struct profile *profile = search->profile;
    SCOPED struct waste waste = waste_begin(profile);
    double bookkeeping = time ? 0 : add_listed_samples(&waste, profile, bytes);
    if (time && sum_of(profile, time->allocator) + sum_of(profile, time->repeated) >= LEAST_EVIDENCE) {
        add_seconds(&waste, profile, time->allocator);
        add_seconds(&waste, profile, time->repeated);
    }
    FOR_PATHS(id, profile)
        if (profile->paths[id].activity == ACTIVITY_ALLOCATION)
            waste_add(&waste, profile, id, 1, 0);
    leave_out_explained(&waste, search);
    if (waste_is_large(&waste, search))
        report_waste(search, &waste,
                     allocation_in(profile, &waste, bytes, time,
                                   time ? elapsed_in(profile, waste.path, time->bookkeeping) : bookkeeping));
}

static void report_faults(struct search *search, const double *seconds, const double *counts, const char *reason,
                          const char *advice)
{
    const struct profile *profile = search->profile;
    SCOPED struct waste waste = waste_begin(profile);
    add_seconds(&waste, profile, seconds);
    leave_out_explained(&waste, search);
    if (sum_of(profile, seconds) >= LEAST_EVIDENCE && waste_is_large(&waste, search))
        report_waste(search, &waste,
                     (struct finding){FINDING_PAGE_FAULTS, waste.path, waste.elapsed.mean,
                                      text_of("Page faults in %s", profile->paths[waste.path].brief),
                                      text_of("The kernel takes %s for %s, %s.%s", seconds_text(waste.elapsed.mean),
                                              faults_text(profile, waste.path, counts), reason,
                                              parts_text(profile, waste.path, waste.seconds)),
                                      advice, .rank = NULL});
}

void find_allocation(struct search *search)
{
    const double surely_seen = 1; /* seconds of faults, after which giving the pages back must have had a sample */
    const struct profile *profile = search->profile;
    SCOPED double *bytes = new_path_values(profile, "allocation_size");
    if (!profile->estimates) {
        report_allocation(search, bytes, NULL);
        return;
    }
    struct memory_time time = memory_time_of(profile, bytes);
    if (time.has_seen_allocator || sum_of(profile, time.repeated) < surely_seen)
        report_allocation(search, bytes, &time);
    else
        report_faults(search, time.repeated, time.repeated_count, "on pages that were touched before and never freed",
                      "Automatic NUMA balancing (kernel.numa_balancing), writes to a mapped file and calls of fork() "
                      "all cause such faults. Turn off or avoid the one that applies.");
    report_faults(search, time.first, time.first_count, "as memory is touched for the first time",
                  "This is paid once, so a longer run makes it small. Else use less memory, ask for huge pages "
                  "(GLIBC_TUNABLES=glibc.malloc.hugetlb=1), or let all threads share the first touches.");
}
