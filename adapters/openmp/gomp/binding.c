/* Places. libomp reads the list of them, but deals them out in its own way when the threads do not divide evenly. */
#include "stand_in.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

static INSTR_THREAD_LOCAL struct seat own_seat;

/* When the thread was last bound: one more than its place by libomp's count, and by ours. */
static INSTR_THREAD_LOCAL int libomp_bound, bound;

struct seat seat_of_caller(void)
{
    return own_seat.count ? own_seat : (struct seat){0, 0, LIBOMP_QUERY(omp_get_num_places)};
}

/* Each place gets an equal run of threads, and those left over go round once more. */
static int close_place(struct seat primary, int size, int index)
{
    int share = size > primary.count ? size / primary.count : 1, dealt = share * primary.count;
    int step = index < dealt ? index / share : index - dealt;
    return primary.first + (primary.place - primary.first + step) % primary.count;
}

/* The places are cut into one run for each thread, the longer ones first. */
static struct seat spread_seat(struct seat primary, int size, int index)
{
    int length = primary.count / size, longer = primary.count % size, offset = primary.place - primary.first;
    int run_of_primary = offset < longer * (length + 1) ? offset / (length + 1) : (offset - longer) / length;
    int run = (run_of_primary + index) % size;
    int first = primary.first + run * length + (run < longer ? run : longer);
    return (struct seat){index ? first : primary.place, first, length + (run < longer)};
}

struct seat seat_in_team(struct seat primary, enum policy policy, int size, int index)
{
    if (policy == BIND_PRIMARY || !primary.count)
        return primary;
    if (policy == BIND_SPREAD && size <= primary.count)
        return spread_seat(primary, size, index);
    int place = close_place(primary, size, index);
    return policy == BIND_SPREAD ? (struct seat){place, place, 1} : (struct seat){place, primary.first, primary.count};
}

static void bind_to(int place)
{
    int error = errno, count = ORIGINAL(omp_get_place_num_procs)(place);
    int *cpus = allocate_or_exit((count + 1) * sizeof *cpus);
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE] = {0};
    ORIGINAL(omp_get_place_proc_ids)(place, cpus);
    for (int i = 0; i < count; i++)
        CPU_SET_S(cpus[i], sizeof mask, mask);
    sched_setaffinity(0, sizeof mask, mask);
    free(cpus);
    errno = error;
}

void seat_take(struct seat seat, bool may_move)
{
    own_seat = seat;
    if (bound && !may_move)
        seat.place = bound - 1;
    int by_libomp = LIBOMP_QUERY(omp_get_place_num) + 1;
    if (seat.count && (libomp_bound != by_libomp || bound != seat.place + 1))
        bind_to(seat.place);
    libomp_bound = by_libomp;
    bound = seat.place + 1;
}

ENTRY("OMP_4.0", int, omp_get_proc_bind, void)
{
    if (start_up.imitates && !start_up.binds)
        return BIND_FALSE;
    return start_up.binds_as_true ? BIND_TRUE : ORIGINAL(omp_get_proc_bind)();
}

ENTRY("OMP_4.5", int, omp_get_place_num, void)
{
    return start_up.binds ? own_seat.place : ORIGINAL(omp_get_place_num)();
}

ENTRY("OMP_4.5", int, omp_get_partition_num_places, void)
{
    return start_up.binds ? seat_of_caller().count : ORIGINAL(omp_get_partition_num_places)();
}

ENTRY("OMP_4.5", void, omp_get_partition_place_nums, int *places)
{
    if (!start_up.binds) {
        ORIGINAL(omp_get_partition_place_nums)(places);
        return;
    }
    struct seat seat = seat_of_caller();
    for (int i = 0; i < seat.count; i++)
        places[i] = seat.first + i;
}

ENTRY("OMP_1.0", int, omp_get_num_procs, void)
{
    if (!start_up.imitates)
        return ORIGINAL(omp_get_num_procs)();
    return (int)(start_up.binds ? start_up.cpus : count_cpus());
}
