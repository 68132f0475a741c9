/* Threads that are bound to fewer CPUs than there are of them. */
#include "detection.h"

#include "cpus.h"

void find_shared_cpus(struct search *search)
{
    const struct profile *profile = search->profile;
    struct cpu_sharing sharing = worst_cpu_sharing(profile);
    search->is_oversubscribed = is_oversubscribed(profile, sharing);
    if (!sharing.is_bound)
        return;
    SCOPED double *seconds = NEW(double, profile->path_count);
    FOR_PATHS(id, profile)
        seconds[id] = profile->paths[id].activity == ACTIVITY_COMPUTATION ? profile->paths[id].self.sum : 0;
    const struct rank *rank = &profile->ranks[sharing.first->rank];
    const char *cpus = text_of("CPU%s %s", sharing.cpus > 1 ? "s" : "", cpus_text(profile, sharing.first));
    struct finding finding = {
        FINDING_SHARED_CPUS,
        focus_of(profile, seconds).path,
        sharing.lost_seconds,
        text_of("%s are bound to the same %s", counted(sharing.threads, "thread"),
                sharing.cpus > 1 ? counted(sharing.cpus, "CPU") : "CPU"),
        text_of("On %s, which offers %s, they may only use %s; one of them is thread %u of rank %u. They take turns, "
                "and each is without a CPU for %s.",
                rank->host, counted(resource_of(rank, "launcher_cpus"), "CPU"), cpus, sharing.first->number,
                rank->number, seconds_text(sharing.lost_seconds)),
        "Give each rank as many CPUs as it has threads: mpirun --map-by slot:PE=N, or srun -c N. If it has "
        "them, let OMP_PLACES name them all: OMP_PLACES=cores OMP_PROC_BIND=spread.",
        .rank = rank};
    if (report(search, finding))
        search->seconds_without_cpu = sharing.lost_seconds;
}
