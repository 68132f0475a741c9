/* What the threads of an outermost parallel region do. Times are means over a team's threads and over the ranks. */
#pragma once

#include "study.h"

struct team_account {
    double threads;  /* in a team, on average */
    double forks;    /* by one rank */
    double barriers; /* passed by one thread */
    double elapsed;
    double useful, tasks, waiting, locks, management, mpi;
    double task_count;    /* of one rank */
    double useful_excess; /* of a team's busiest thread over its mean */
    double steady_wait;   /* at each barrier, beyond that of the thread which waits least there in all */
    double most_useful;   /* any thread's */
    const struct thread *busiest;
};

struct team_account account_of_team(const struct study *study, def_id region);
