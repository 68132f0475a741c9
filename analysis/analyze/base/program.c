#include "program.h"

#include "store.h"

#include <fnmatch.h>
#include <string.h>

/* The first row that fits counts. */
static const struct rule {
    const char *paradigm, *role, *name;
    struct region_kind kind;
} rules[] = {
    {"mpi", "*", "MPI_Init", {TRAIT_MPI | TRAIT_INIT, PATTERN_UNNAMED}},
    {"mpi", "*", "MPI_Init_thread", {TRAIT_MPI | TRAIT_INIT, PATTERN_UNNAMED}},
    {"mpi", "*", "MPI_Finalize", {TRAIT_MPI | TRAIT_FINALIZE, PATTERN_FINALIZE}},
    {"mpi", "*", "MPI_Test*", {TRAIT_MPI | TRAIT_POLLS | TRAIT_NEVER_WAITS, PATTERN_NONE}},
    {"mpi", "*", "MPI_Request_get_status*", {TRAIT_MPI | TRAIT_POLLS | TRAIT_NEVER_WAITS, PATTERN_NONE}},
    {"mpi", "*", "MPI_I*probe", {TRAIT_MPI | TRAIT_POLLS, PATTERN_NONE}},
    {"mpi", "*", "MPI_*probe", {TRAIT_MPI | TRAIT_POLLS | TRAIT_PROBES, PATTERN_PROBE}},
    {"mpi", "*", "MPI_*bsend*", {TRAIT_MPI | TRAIT_BUFFERED, PATTERN_NONE}},
    {"mpi", "*", "MPI_*ssend*", {TRAIT_MPI | TRAIT_SYNCHRONOUS, PATTERN_NONE}},
    {"mpi", "*", "MPI_*neighbor_all*", {TRAIT_MPI | TRAIT_NEIGHBOURS, PATTERN_NONE}},
    {"mpi", "*", "*", {TRAIT_MPI, PATTERN_NONE}},
    {"openmp", "implicit barrier", "*", {TRAIT_BARRIER | TRAIT_RUNS_TASKS, PATTERN_IMPLICIT_BARRIER}},
    {"openmp", "barrier", "*", {TRAIT_BARRIER | TRAIT_RUNS_TASKS, PATTERN_EXPLICIT_BARRIER}},
    {"openmp", "taskwait", "*", {TRAIT_RUNS_TASKS, PATTERN_TASK_WAIT}},
    {"openmp", "task", "*", {TRAIT_TASK, PATTERN_NONE}},
    {"openmp", "untied task", "*", {TRAIT_TASK, PATTERN_NONE}},
    {"openmp", "critical", "*", {TRAIT_LOCKS, PATTERN_CRITICAL}},
    {"openmp", "ordered", "*", {TRAIT_LOCKS, PATTERN_CRITICAL}},
    {"openmp", "atomic", "*", {TRAIT_LOCKS, PATTERN_CRITICAL}},
    {"*", "*", "omp_set_*lock", {TRAIT_LOCKS, PATTERN_OPENMP_LOCK}},
    {"*", "*", "pthread_*_try*", {0, PATTERN_NONE}},
    {"*", "*", "pthread_cond_*wait", {TRAIT_LOCKS, PATTERN_CONDITION}},
    {"*", "*", "pthread_*lock", {TRAIT_LOCKS, PATTERN_MUTEX}},
    {"*", "*", "pthread_*join*", {0, PATTERN_THREAD_JOIN}},
    {"*", "*", "*", {0, PATTERN_NONE}},
};

static bool fits(const struct definitions *definitions, const char *pattern, def_id string)
{
    return strcmp(pattern, "*") == 0 || fnmatch(pattern, string_at(definitions, string), FNM_CASEFOLD) == 0;
}

static struct region_kind kind_of(const struct definitions *definitions, const struct region_def *region)
{
    const struct rule *rule = rules;
    while (!fits(definitions, rule->paradigm, region->paradigm) || !fits(definitions, rule->role, region->role) ||
           !fits(definitions, rule->name, region->name))
        rule++;
    return rule->kind;
}

static void find_workers(struct program *program)
{
    for (size_t i = 0; i < program->trace.communicators.count; i++) {
        const struct trace_communicator *team = &program->trace.communicators.items[i];
        for (uint32_t member = 1; team->is_openmp && member < team->size; member++) {
            def_id location = team->members[member];
            if (location == NO_ID || program->is_worker[location] ||
                !location_at(&program->trace.definitions, location)->thread)
                continue;
            program->is_worker[location] = true;
            program->processes[process_of(program, location)].workers++;
        }
    }
}

bool program_open(struct program *program, const char *path, struct problem *problem)
{
    if (!trace_open(&program->trace, path, problem))
        return false;
    struct definitions *definitions = &program->trace.definitions;
    program->tasks_region = define_artificial(definitions, "TASKS", "openmp");
    program->threads_region = define_artificial(definitions, "THREADS", "pthread");
    require_memory(!definitions->failed);
    program->kinds = NEW(struct region_kind, count_of(definitions, KIND_REGION));
    for (def_id id = 0; id < count_of(definitions, KIND_REGION); id++)
        program->kinds[id] = kind_of(definitions, region_at(definitions, id));

    program->location_count = count_of(definitions, KIND_LOCATION);
    program->process_count = count_of(definitions, KIND_PROCESS);
    program->processes = NEW(struct process_shape, program->process_count);
    program->is_worker = NEW(bool, program->location_count);
    def_id *primaries = NEW(def_id, program->process_count);
    for (def_id location = program->location_count; location--;) {
        def_id process = process_of(program, location);
        primaries[process] = program->processes[process].first_location = location;
        program->processes[process].threads++;
    }
    find_workers(program);
    program->world = (def_id)program->trace.communicators.count;
    struct trace_communicator world = {.is_mpi = true, .members = primaries};
    world.size = world.first_size = program->process_count;
    PUSH(&program->trace.communicators, world);
    return true;
}

void program_close(struct program *program)
{
    free((void *)program->trace.communicators.items[program->world].members);
    free(program->kinds);
    free(program->processes);
    free(program->is_worker);
    trace_close(&program->trace);
}
