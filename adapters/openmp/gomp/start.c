/* Finds libomp, and starts it when libgomp would start, with libgomp's defaults. */
#include "stand_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBOMP_SYMBOL "__kmpc_fork_call"

struct start_up start_up;

static void *library_with(const char *symbol)
{
    Dl_info library;
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address && dladdr(address, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A libomp that the program or one of its libraries has brought serves all of them. */
void *original_named(const char *name)
{
    static void *_Atomic known;
    void *libomp = known;
    if (!libomp && !(libomp = library_with(LIBOMP_SYMBOL)) && !(libomp = dlopen(LIBOMP_LIBRARY, RTLD_LAZY | RTLD_GLOBAL))) {
        fprintf(stderr, "[instr] cannot load the OpenMP runtime: %s\n", dlerror());
        _exit(EXIT_FAILURE);
    }
    known = libomp;
    return dlsym(libomp, name);
}

void *allocate_or_exit(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory) {
        fprintf(stderr, "\nlibgomp: Out of memory allocating %zu bytes\n", size);
        exit(EXIT_FAILURE);
    }
    return memory;
}

unsigned count_cpus(void)
{
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof mask, mask) == 0 ? (unsigned)CPU_COUNT_S(sizeof mask, mask) : 1;
}

/* Whether the module names libomp's own entry point, without being libomp or this library. */
static int is_compiled_for_libomp(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    return module_names(module, LIBOMP_SYMBOL) && !module_names(module, "GOMP_1.0");
}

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

static bool starts_with(const char *text, const char *start)
{
    return text && strncasecmp(text + strspn(text, " \t"), start, strlen(start)) == 0;
}

static void choose_binding(struct environment *environment)
{
    const char *policy = checked_value("OMP_PROC_BIND");
    bool has_places = getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY");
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

static bool is_passed_on(const char *variable)
{
    if (starts_with(variable, "OMP_PROC_BIND=") || starts_with(variable, "OMP_PLACES="))
        return start_up.binds;
    if (starts_with(variable, "GOMP_CPU_AFFINITY="))
        return start_up.binds && !getenv("OMP_PLACES");
    if (starts_with(variable, "OMP_DISPLAY_AFFINITY="))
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

static void start_libomp(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    struct environment environment = {calloc(count + MOST_ADDED, sizeof *environ), 0};
    if (!environment.variables)
        return;
    variables_check();
    choose_binding(&environment);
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
    if (!getenv("OMP_WAIT_POLICY")) {
        offer(&environment, "KMP_BLOCKTIME=5"); /* milliseconds, about as long as libgomp spins */
        /* Together: yield the CPU while waiting, but not after each task. */
        offer(&environment, "KMP_LIBRARY=turnaround");
        offer(&environment, "KMP_USE_YIELD=1");
    }
    offer(&environment, "OMP_SCHEDULE=dynamic,1");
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

/* Not so if the real libgomp comes first, as in a plain program that loads an instrumented library. */
static bool is_in_use(void)
{
    Dl_info found, self;
    return dladdr(dlsym(RTLD_DEFAULT, "GOMP_ordered_end"), &found) && dladdr(&start_up, &self) &&
           found.dli_fbase == self.dli_fbase;
}

__attribute__((constructor)) static void start(void)
{
    int error = errno;
    bool in_use = is_in_use();
    if (in_use || dlsym(RTLD_DEFAULT, LIBOMP_SYMBOL))
        originals_find();
    start_up.cpus = count_cpus();
    start_up.imitates = in_use && !dl_iterate_phdr(is_compiled_for_libomp, NULL);
    if (start_up.imitates)
        start_libomp();
    start_up.cancels = starts_with(getenv("OMP_CANCELLATION"), "true");
    dlerror();
    errno = error;
}
