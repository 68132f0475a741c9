/* Finding the snapshots of an experiment directory. */
#include "part.h"

#include "layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond this many ranks without any trace of them, the stated size of the job is not believed. */
enum { MOST_MISSING = 1 << 16 };

static bool rank_of(const char *name, uint32_t *rank)
{
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    *rank = (uint32_t)number;
    return *name >= '0' && *name <= '9' && number < MOST_RANKS && strcmp(end, SNAPSHOT_SUFFIX) == 0;
}

static int is_snapshot(const struct dirent *entry)
{
    uint32_t rank;
    return rank_of(entry->d_name, &rank);
}

/* A snapshot is replaced by renaming, never changed, so mapping it is safe while the job runs. */
static bool add_file(struct part *part, const char *directory, uint32_t rank, struct problem *problem)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" FILE_SNAPSHOT, directory, rank);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file < 0)
        return fail(problem, "%s", strerror(errno));
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    int error = errno;
    close(file);
    if (bytes == MAP_FAILED)
        return fail(problem, "%s", size ? strerror(error) : "it has saved nothing");
    bool added = part_add_snapshot(part, bytes, size, problem);
    munmap(bytes, size);
    return added;
}

static void add_missing_below(struct part *part, uint32_t rank, uint32_t *missing)
{
    uint32_t next = part->members.count ? part->members.items[part->members.count - 1].facts.rank + 1 : 0;
    for (; next < rank && *missing < MOST_MISSING; next++, ++*missing)
        part_add_missing(part, next);
}

bool part_add_directory(struct part *part, const char *directory, struct problem *problem)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" WORK_DIRECTORY, directory);
    struct dirent **entries;
    int count = scandir(path, &entries, is_snapshot, versionsort);
    if (count < 0)
        return fail(problem, "cannot read '%s': %s", path, strerror(errno));
    uint32_t ranks = 0, missing = 0, failed_rank = 0;
    int failures = 0;
    struct problem cause = {"there is no snapshot"}, later_cause;
    for (int i = 0; i < count; i++) {
        uint32_t rank;
        rank_of(entries[i]->d_name, &rank);
        free(entries[i]);
        add_missing_below(part, rank, &missing);
        ranks = rank >= ranks ? rank + 1 : ranks;
        if (add_file(part, directory, rank, failures ? &later_cause : &cause)) {
            uint32_t stated = part->members.items[part->members.count - 1].facts.ranks;
            ranks = stated > ranks ? stated : ranks;
        } else if (!failures++) {
            failed_rank = rank;
        }
    }
    free(entries);
    if (failures == count || part->definitions.failed)
        return fail(problem, "no data in '%s': rank %u: %.800s", path, failed_rank, cause.text);
    if (failures)
        part_note(part, part_format(part, "No data from rank %u: %s.", failed_rank, cause.text));
    add_missing_below(part, ranks, &missing);
    return !part->definitions.failed || fail(problem, "out of memory");
}
