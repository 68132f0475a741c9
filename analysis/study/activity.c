#include "activity.h"

#include "array.h"
#include "vocabulary.h"

#include <fnmatch.h>
#include <string.h>

#define SHARE_KEY(name, key, word) key,
#define SHARE_WORD(name, key, word) word,
const char *const share_keys[] = {SHARES(SHARE_KEY)}, *const share_words[] = {SHARES(SHARE_WORD)};

enum share share_of(enum activity activity)
{
#define ACTIVITY_SHARE(name, share) SHARE_##share,
    static const enum share shares[] = {ACTIVITIES(ACTIVITY_SHARE)};
    return shares[activity];
}

/* The first row that fits counts. A null role or pattern fits all. The bodies of OpenMP constructs are computation. */
static const struct {
    const char *paradigm, *role, *name_pattern;
    enum activity activity;
} rules[] = {
    {"mpi", NULL, "MPI_Init", ACTIVITY_UNCOUNTED},
    {"mpi", NULL, "MPI_Init_thread", ACTIVITY_UNCOUNTED},
    {"mpi", NULL, "MPI_Finalize", ACTIVITY_UNCOUNTED},
    {"mpi", NULL, "MPI_*", ACTIVITY_MPI},
    {"openmp", "barrier", NULL, ACTIVITY_OPENMP_WAIT},
    {"openmp", "implicit barrier", NULL, ACTIVITY_OPENMP_WAIT},
    {"openmp", NULL, "!$omp taskgroup*", ACTIVITY_COMPUTATION},
    {"openmp", "taskwait", NULL, ACTIVITY_OPENMP_WAIT},
    {"openmp", "critical", NULL, ACTIVITY_OPENMP_LOCK},
    {"openmp", "ordered", NULL, ACTIVITY_OPENMP_LOCK},
    {"openmp", "atomic", NULL, ACTIVITY_OPENMP_LOCK},
    {"openmp", NULL, "omp_set_*lock", ACTIVITY_OPENMP_LOCK},
    {"openmp", NULL, "omp_test_*lock", ACTIVITY_OPENMP_LOCK},
    {"openmp", NULL, "omp_*", ACTIVITY_OPENMP_MANAGEMENT},
    {"openmp", "task create", NULL, ACTIVITY_OPENMP_MANAGEMENT},
    {"openmp", "single", NULL, ACTIVITY_OPENMP_MANAGEMENT},
    {"openmp", "flush", NULL, ACTIVITY_OPENMP_MANAGEMENT},
    {"pthread", NULL, "pthread_*unlock", ACTIVITY_PTHREAD_WAIT},
    {"pthread", NULL, "pthread_*lock", ACTIVITY_PTHREAD_LOCK},
    {"pthread", NULL, "pthread_*", ACTIVITY_PTHREAD_WAIT},
    {"io", NULL, NULL, ACTIVITY_IO},
    {"memory", NULL, NULL, ACTIVITY_ALLOCATION},
    {"measurement", NULL, "TRACE BUFFER FLUSH", ACTIVITY_MEASUREMENT},
};

enum activity activity_of(const char *name, const char *paradigm, const char *role)
{
    if (strcmp(name, PAUSE_REGION) == 0)
        return ACTIVITY_UNCOUNTED;
    for (size_t i = 0; i < LENGTH(rules); i++)
        if (strcmp(paradigm, rules[i].paradigm) == 0 && (!rules[i].role || strcmp(role, rules[i].role) == 0) &&
            (!rules[i].name_pattern || fnmatch(rules[i].name_pattern, name, 0) == 0))
            return rules[i].activity;
    return ACTIVITY_COMPUTATION;
}

const char *kind_of(enum activity activity)
{
    return share_of(activity) == SHARE_NONE ? "uncounted" : share_keys[share_of(activity)];
}
