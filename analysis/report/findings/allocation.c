/* Time in the allocator: from its own regions where a profile has them, and else from samples. */
#include "search.h"

#include "samples.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum part { OTHER, ALLOCATOR, UNNAMED_LIBC, BOOKKEEPING, PART_COUNT };

static enum part part_of(const struct sampled *sampled)
{
    static const char *const in_libc[] = {"*alloc*", "*free*",        "*memalign*", "*munmap*", "*mmap*",
                                          "*brk*",   "unlink_chunk*", "tcache_*",   "*trim*",   "checked_request2size",
                                          "*_heap",  "heap_for_ptr",  "arena_*"};
    const char *module = source_text(sampled->module, 0);
    if (is_own_library(module))
        return BOOKKEEPING;
    if (starts_with(sampled->function, "operator new") || starts_with(sampled->function, "operator delete") ||
        strstr(module, "malloc"))
        return ALLOCATOR;
    if (fnmatch("libc[.-]*", module, 0) != 0)
        return OTHER;
    for (size_t i = 0; i < LENGTH(in_libc); i++)
        if (fnmatch(in_libc[i], sampled->function, 0) == 0)
            return ALLOCATOR;
    return strstr(sampled->function, "+0x") ? UNNAMED_LIBC : OTHER;
}

/* Without its symbols, libc's inner functions count where the allocator's outer ones are busy too. Gives the time of
 * --memory's bookkeeping. */
static double add_samples(struct waste *waste, const struct study *study, const double *bytes)
{
    const double least_evidence = 0.05; /* seconds of samples */
    struct sampled_list list = sampled_by_path(study);
    double(*shares)[PART_COUNT] = allocate(study->path_count, sizeof *shares), bookkeeping = 0, evidence = 0;
    for (size_t i = 0; i < list.count; i++) {
        enum part part = part_of(&list.items[i]);
        shares[list.items[i].path][part] += list.items[i].share;
        evidence += part == OTHER ? 0 : list.items[i].cpu_seconds;
    }
    FOR_PATHS(id, study) {
        const double *share = shares[id];
        if (evidence < least_evidence || study->paths[id].activity != ACTIVITY_COMPUTATION ||
            !(share[ALLOCATOR] > 0 || bytes[id] > 0))
            continue;
        double counted_share =
            bytes[id] > 0 && share[ALLOCATOR] + share[UNNAMED_LIBC] > share[BOOKKEEPING] / 20 ? share[BOOKKEEPING] : 0;
        bool is_inner = share[UNNAMED_LIBC] < 20 * (share[ALLOCATOR] + counted_share);
        waste->shares[id] = smaller(1, share[ALLOCATOR] + counted_share + (is_inner ? share[UNNAMED_LIBC] : 0));
        bookkeeping += counted_share * study->paths[id].self.elapsed.mean;
    }
    free(shares);
    return bookkeeping;
}

void find_allocation(struct search *search)
{
    const struct study *study = search->study;
    struct waste waste = waste_begin(study);
    double *bytes = new_path_values(study, "allocation_size"), bookkeeping = add_samples(&waste, study, bytes);
    FOR_PATHS(id, study)
        if (study->paths[id].activity == ACTIVITY_ALLOCATION)
            waste_add(&waste, study, id, 1, 0);
    bool is_found = waste_is_large(&waste, search);
    if (is_found) {
        double volume = 0;
        FOR_SUBTREE(id, study, waste.path)
            volume += bytes[id];
        const struct path *path = &study->paths[waste.path];
        is_found = report(
            search,
            (struct finding){
                FINDING_ALLOCATION, waste.path, waste.elapsed.mean,
                text_of("Allocation in a hot path, in %s", path->brief),
                text_of("%s of its time goes to allocating and freeing%s.%s%s",
                        percent_text(smaller(1, ratio(waste.elapsed.mean, path->elapsed_total.mean))),
                        volume > 0 ? text_of(" %s", bytes_text(volume)) : "",
                        parts_text(study, waste.path, waste.seconds),
                        bookkeeping > waste.elapsed.mean / 10
                            ? text_of(" Counting them for --memory takes %s of that.",
                                      seconds_text(smaller(bookkeeping, waste.elapsed.mean)))
                            : ""),
                volume > 0 ? "Allocate once, outside the loop, and use the memory again; reserve() containers ahead."
                           : "Allocate once, outside the loop, and use the memory again; reserve() containers ahead. "
                             "'instr --memory' shows who allocates how much.",
                .rank = NULL});
    }
    waste_end(&waste, search, is_found);
    free(bytes);
}
