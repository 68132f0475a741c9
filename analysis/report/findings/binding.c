/* Threads that are bound to fewer CPUs than there are of them. */
#include "search.h"

#include "cpus.h"

#include <stdlib.h>

void find_shared_cpus(struct search *search)
{
    const struct study *study = search->study;
    struct crowd crowd = worst_crowd(study);
    search->is_oversubscribed = is_oversubscribed(study, crowd);
    if (!crowd.is_bound)
        return;
    double *seconds = NEW(double, study->path_count);
    FOR_PATHS(id, study)
        seconds[id] = study->paths[id].activity == ACTIVITY_COMPUTATION ? study->paths[id].self.sum : 0;
    const struct rank *rank = &study->ranks[crowd.first->rank];
    const char *cpus = text_of("CPU%s %s", crowd.cpus > 1 ? "s" : "", cpus_text(study, crowd.first));
    struct finding finding = {
        FINDING_SHARED_CPUS,
        focus_of(study, seconds).path,
        crowd.lost_seconds,
        text_of("%s are bound to the same %s", counted(crowd.threads, "thread"),
                crowd.cpus > 1 ? counted(crowd.cpus, "CPU") : "CPU"),
        text_of("On %s, which offers %s, they may only use %s; one of them is thread %u of rank %u. They take turns, "
                "and each is without a CPU for %s.",
                rank->host, counted(resource_of(rank, "launcher_cpus"), "CPU"), cpus, crowd.first->number, rank->number,
                seconds_text(crowd.lost_seconds)),
        "Give each rank as many CPUs as it has threads: mpirun --map-by slot:PE=N, or srun -c N. Then check "
        "OMP_PLACES and OMP_PROC_BIND.",
        .rank = rank};
    if (report(search, finding))
        search->seconds_without_cpu = crowd.lost_seconds;
    free(seconds);
}
