/* What a task that runs at once must have of its own. Each line is the same on any correct runtime, but for the last.
 * A task that waits for what it should not never ends. */
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static void await(atomic_int *flag)
{
    while (!*flag)
        sched_yield();
}

/* Only another thread can run these deferred tasks. */
static void waits_only_for_children(void)
{
    static atomic_int started, released;
    int child = 0, seen = 0;
#pragma omp task depend(out : child)
    {
        started = 1;
        await(&released);
    }
    await(&started);
#pragma omp task if (0) shared(child, seen)
    {
#pragma omp taskwait
#pragma omp taskwait depend(in : child)
#pragma omp task if (0) depend(in : child) shared(seen)
        seen++;
#pragma omp task depend(inout : child) shared(child)
        {
            usleep(2000);
            child = 10;
        }
#pragma omp task if (0) depend(in : child) shared(child, seen)
        seen += child;
#pragma omp taskwait
    }
    released = 1;
#pragma omp taskwait
    printf("children %d\n", seen);

    started = released = 0;
#pragma omp task if (0)
    {
#pragma omp task
        {
            started = 1;
            await(&released);
        }
    }
    await(&started);
#pragma omp taskwait
    released = 1;
}

static void groups_hold_descendants(void)
{
    int inner = 0, outer = 0, sum = 0;
#pragma omp task if (0) shared(inner, outer, sum)
    {
#pragma omp taskgroup
        {
#pragma omp taskgroup
            {}
#pragma omp task if (0) shared(inner, outer)
#pragma omp task if (0) shared(inner, outer)
            {
#pragma omp taskgroup
#pragma omp task shared(inner)
                {
                    usleep(2000);
                    inner = 1;
                }
                printf("inner %d\n", inner);
#pragma omp task shared(outer)
                {
                    usleep(2000);
                    outer = 1;
                }
            }
        }
        printf("outer %d\n", outer);
    }
#pragma omp task if (0) shared(sum)
#pragma omp taskgroup task_reduction(+ : sum)
    for (int i = 1; i <= 10; i++) {
#pragma omp task in_reduction(+ : sum) if (i > 5)
        sum += i;
    }
#pragma omp task final(1) if (0) shared(sum)
#pragma omp taskloop reduction(+ : sum) num_tasks(4)
    for (int i = 0; i < 10; i++)
        sum += 100;
    printf("sum %d\n", sum);
}

static void print_settings(const char *where)
{
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    printf("%s %d %d %d %d %d\n", where, omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(), chunk,
           omp_in_final());
}

static void settings_are_its_own(void)
{
    for (int which = 0; which < 4; which++) {
#pragma omp task if (0) final(which == 1)
        {
            which == 0   ? omp_set_num_threads(5)
            : which == 1 ? omp_set_dynamic(1)
            : which == 2 ? omp_set_max_active_levels(3)
                         : omp_set_schedule(omp_sched_guided, 7);
#pragma omp task
            print_settings("child");
#pragma omp taskwait
#pragma omp parallel num_threads(1)
            print_settings("team");
        }
        print_settings("after");
    }
}

static void locks_are_its_own(void)
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    omp_set_nest_lock(&lock);
#pragma omp task if (0) shared(lock)
    printf("lock %d", omp_test_nest_lock(&lock));
    printf(" %d\n", omp_test_nest_lock(&lock));
}

/* Were each link to run inside the one before, the stack would not hold them. */
static void link_of_chain(long left, long *length)
{
    ++*length;
    if (left) {
#pragma omp task
        link_of_chain(left - 1, length);
    }
}

static void dependent_link(long left, long *length)
{
    ++*length;
    if (left) {
#pragma omp task depend(inout : *length)
        dependent_link(left - 1, length);
    }
}

static void dependences_hold_alone(void)
{
    long length = 0, digits = 0;
#pragma omp task shared(digits)
    {
        /* More than are ever kept waiting, and some that cannot wait. */
        for (int i = 0; i < 300; i++) {
#pragma omp task depend(inout : digits) shared(digits) if (i % 100 != 3)
            digits = (digits * 10 + i) % 1000003;
        }
#pragma omp taskwait depend(in : digits)
        printf("digits %ld\n", digits);
    }
#pragma omp taskwait
#pragma omp taskgroup
    dependent_link(300000, &length);
    printf("dependent chain %ld\n", length);
}

static void add_in_turn(int *count)
{
#pragma omp critical
    ++*count;
}

static void task_under_lock(omp_lock_t *lock, int *count)
{
    omp_set_lock(lock);
#pragma omp task
    {
        omp_set_lock(lock);
        ++*count;
        omp_unset_lock(lock);
    }
    omp_set_num_threads(omp_get_max_threads());
    omp_unset_lock(lock);
}

/* Each task needs a lock that its creator holds, and must have run by the next wait of any kind. */
static void locks_come_first(void)
{
    int count = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(1)
    {
        task_under_lock(&lock, &count);
#pragma omp barrier
        printf("at the barrier %d\n", count);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++)
            task_under_lock(&lock, &count);
        printf("after the loop %d\n", count);
#pragma omp taskgroup
        {
#pragma omp task
            task_under_lock(&lock, &count);
        }
        printf("after the group %d\n", count);
#pragma omp critical
        {
#pragma omp task shared(count)
            add_in_turn(&count);
        }
    }
    printf("after the region %d\n", count);
}

/* A child has the settings and the values that its parent had when it made it. */
static void children_outlive_changes(void)
{
    long length = 0;
#pragma omp task if (0)
    {
        int values[omp_get_level() + 1];
        values[0] = 1;
#pragma omp task firstprivate(values)
        printf("before %d %d\n", values[0], omp_get_max_threads());
        values[0] = 2;
        omp_set_num_threads(9);
#pragma omp taskwait
    }
#pragma omp taskgroup
    link_of_chain(300000, &length);
    printf("chain %ld\n", length);
}

/* The other threads are kept away, so that a task has either run at once or not at all. */
static void full_queue(void)
{
    static atomic_int ran, made;
#pragma omp parallel
    {
#pragma omp master
        {
            for (int i = 0; i < 1000; i++) {
#pragma omp task
                ran++;
            }
            printf("at once %d\n", omp_get_num_threads() > 1 ? ran : 0);
            made = 1;
        }
        await(&made);
    }
}

int main(void)
{
    settings_are_its_own();
#pragma omp parallel
#pragma omp single
    {
        if (omp_get_num_threads() > 1)
            waits_only_for_children();
        groups_hold_descendants();
        settings_are_its_own();
        locks_are_its_own();
    }
#pragma omp parallel num_threads(1)
    {
        children_outlive_changes();
        dependences_hold_alone();
    }
    locks_come_first();
    full_queue();
}
