/* Starts libomp in an environment that gives it libgomp's defaults. */
#include "stand_in.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The variables that libomp gets to see. An earlier one hides a later one of the same name. */
struct environment {
    char **variables;
    size_t count;
};

enum { MOST_ADDED = 16 };

static void offer(struct environment *environment, const char *variable)
{
    size_t name_size = strcspn(variable, "=") + 1;
    for (size_t i = 0; i < environment->count; i++)
        if (strncmp(environment->variables[i], variable, name_size) == 0)
            return;
    environment->variables[environment->count++] = (char *)variable;
}

static void choose_binding(struct environment *environment)
{
    const char *policy = checked_value("OMP_PROC_BIND");
    bool has_places = checked_value("OMP_PLACES") || checked_value("GOMP_CPU_AFFINITY");
    start_up.binds = policy ? !starts_with(policy, "false") : has_places;
    start_up.binds_as_true = start_up.binds && (!policy || starts_with(policy, "true"));
    if (start_up.binds_as_true)
        offer(environment, "OMP_PROC_BIND=close");
    /* Left to itself, libomp resets the affinity of threads that nobody asked it to bind. */
    if (!start_up.binds)
        offer(environment, "KMP_AFFINITY=disabled");
    else if (!has_places)
        offer(environment, "OMP_PLACES=threads");
}

/* For about as long as libgomp spins. */
static unsigned spin_milliseconds(const char *spins)
{
    enum { SPINS_A_MILLISECOND = 60000, LONGEST = 1000000 };
    char *suffix;
    word count = strtoull(spins, &suffix, 10);
    if (suffix == spins) /* "infinite" */
        return LONGEST;
    for (const char *multiple = " kmgt"; *suffix && *multiple && *multiple != tolower(*suffix); multiple++)
        count = count < UINTPTR_MAX / 1000 ? count * 1000 : count;
    return count / SPINS_A_MILLISECOND < LONGEST ? count / SPINS_A_MILLISECOND : LONGEST;
}

static void choose_waiting(struct environment *environment)
{
    static char spinning[32];
    const char *spins = checked_value("GOMP_SPINCOUNT");
    bool has_policy = getenv("OMP_WAIT_POLICY");
    snprintf(spinning, sizeof spinning, "KMP_BLOCKTIME=%u", spin_milliseconds(spins ? spins : "300k"));
    if (spins || !has_policy)
        offer(environment, spinning);
    /* Together: yield the CPU while waiting, but not after each task. */
    if (!has_policy) {
        offer(environment, "KMP_LIBRARY=turnaround");
        offer(environment, "KMP_USE_YIELD=1");
    }
}

/* To libgomp, a static schedule with no modifier is monotonic. */
static void choose_schedule(struct environment *environment)
{
    static char entry[64];
    const char *schedule = checked_value("OMP_SCHEDULE");
    snprintf(entry, sizeof entry, "OMP_SCHEDULE=%s%s", starts_with(schedule, "static") ? "monotonic:" : "",
             schedule ? schedule : "dynamic,1");
    offer(environment, entry);
}

static bool is_passed_on(const char *variable)
{
    if (starts_with(variable, "OMP_PROC_BIND=") || starts_with(variable, "OMP_PLACES="))
        return start_up.binds;
    if (starts_with(variable, "GOMP_CPU_AFFINITY="))
        return start_up.binds && !checked_value("OMP_PLACES");
    if (starts_with(variable, "OMP_DISPLAY_AFFINITY=") || starts_with(variable, "OMP_SCHEDULE="))
        return false;
    if (starts_with(variable, "GOMP_STACKSIZE="))
        return !checked_value("OMP_STACKSIZE");
    /* An empty value is an error, after which the default holds. */
    return !starts_with(variable, "KMP_") && !starts_with(variable, "LIBOMP_") && variable[strlen(variable) - 1] != '=';
}

static size_t default_stack_size(void)
{
    size_t size = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

void start_libomp(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    struct environment environment = {calloc(count + MOST_ADDED, sizeof *environ), 0};
    if (!environment.variables)
        return;
    variables_check();
    choose_binding(&environment);
    choose_schedule(&environment);
    start_up.displays_affinity = starts_with(getenv("OMP_DISPLAY_AFFINITY"), "true");
    for (size_t i = 0; i < count; i++) {
        const char *entry = checked_entry(environ[i]);
        if (entry && *entry && is_passed_on(entry))
            environment.variables[environment.count++] = (char *)entry;
    }

    static char threads[32], stack[48];
    snprintf(threads, sizeof threads, "OMP_NUM_THREADS=%u", start_up.cpus);
    snprintf(stack, sizeof stack, "OMP_STACKSIZE=%zuB", default_stack_size());
    offer(&environment, threads);
    if (checked_value("OMP_STACKSIZE") || !checked_value("GOMP_STACKSIZE"))
        offer(&environment, stack);
    choose_waiting(&environment);
    offer(&environment, "KMP_INHERIT_FP_CONTROL=false"); /* each thread keeps its rounding mode, traps and flushing */
    offer(&environment, "KMP_STACKOFFSET=0");
    offer(&environment, "KMP_WARNINGS=false");

    /* The program and its children keep their own. This array stays, as another thread may be reading it. */
    static char **own;
    own = environ;
    environ = environment.variables;
    LIBOMP_QUERY(omp_get_max_threads);
    environ = own;
    if (start_up.binds)
        seat_take(seat_of_caller(), true);
}
