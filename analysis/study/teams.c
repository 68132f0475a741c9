#include "teams.h"

#include "names.h"
#include "rows.h"

#include <math.h>
#include <stdlib.h>

struct team_values {
    double mean, min, max;
};

/* The members are the threads that visited the region. */
static struct team_values over_members(const struct study *study, const double *visits, const double *row)
{
    struct team_values result = {0};
    FOR_RANKS(rank, study) {
        double sum = 0, min = INFINITY, max = 0, members = 0;
        for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++) {
            if (visits[i] > 0) {
                members++;
                sum += row[i];
                min = smaller(min, row[i]);
                max = larger(max, row[i]);
            }
        }
        result.mean += ratio(sum, members) / study->rank_count;
        result.min += members > 0 ? min / study->rank_count : 0;
        result.max += max / study->rank_count;
    }
    return result;
}

static void add_overhead(const struct study *study, def_id id, const double *visits, double *useful,
                         struct team_account *account)
{
    const struct path *path = &study->paths[id];
    double *self = new_self_row(study, id);
    struct team_values values = over_members(study, visits, self);
    for (uint32_t i = 0; path->activity != ACTIVITY_TASK_STUB && i < study->thread_count; i++)
        useful[i] -= self[i];
    free(self);
    if (path->activity == ACTIVITY_TASK_STUB) {
        account->tasks += values.mean;
        account->task_count += path->visits / study->rank_count;
    } else if (path->activity == ACTIVITY_OPENMP_WAIT) {
        account->waiting += values.mean;
        account->steady_wait += values.mean - values.min;
        account->barriers += path->visits / study->rank_count / account->threads;
    } else if (is_among(path->activity, LOCKS)) {
        account->locks += values.mean;
    } else {
        *(path->activity == ACTIVITY_MPI ? &account->mpi : &account->management) += values.mean;
    }
}

struct team_account account_of_team(const struct study *study, def_id region)
{
    double *visits = new_row(study, study->visits_metric, region), *useful = new_row(study, study->time_metric, region);
    struct team_account account = {.forks = distribution_of(study, visits).elapsed.mean,
                                   .elapsed = study->paths[region].elapsed_total.mean};
    account.threads = larger(1, ratio(study->paths[region].visits / study->rank_count, account.forks));
    FOR_SUBTREE(id, study, region)
        if (!is_among(study->paths[id].activity, USEFUL))
            add_overhead(study, id, visits, useful, &account);
    struct team_values values = over_members(study, visits, useful);
    account.useful = values.mean;
    account.useful_excess = values.max - values.mean;
    account.busiest = study->threads;
    for (uint32_t i = 0; i < study->thread_count; i++) {
        if (useful[i] > account.most_useful) {
            account.most_useful = useful[i];
            account.busiest = &study->threads[i];
        }
    }
    free(visits);
    free(useful);
    return account;
}
