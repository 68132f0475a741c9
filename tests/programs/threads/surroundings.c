/* Prints what a program can see of its OpenMP runtime. With an argument, it first narrows its own affinity. */
#define _GNU_SOURCE
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char **environ;

enum { MOST = 64, LINE = 256 };

static void describe(char *line)
{
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    line += sprintf(line, "of %d, place %d of %d, CPUs", omp_get_num_threads(), omp_get_place_num(),
                    omp_get_partition_num_places());
    for (int cpu = 0, shown = 0; cpu < CPU_SETSIZE && shown < 16; cpu++)
        if (CPU_ISSET(cpu, &mask) && ++shown)
            line += sprintf(line, " %d", cpu);
    pthread_attr_t attributes;
    size_t stack;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &stack);
    if (omp_get_thread_num() > 0)
        sprintf(line, ", stack %zu", stack);
}

static char lines[MOST][LINE];

static void describe_member(int index)
{
    if (index < MOST)
        describe(lines[index]);
}

static void print(const char *title)
{
    for (int i = 0; i < MOST; i++)
        if (*lines[i])
            printf("%s %d %s\n", title, i, lines[i]);
    memset(lines, 0, sizeof lines);
}

int main(int argc, char **argv)
{
    (void)argv;
    describe_member(0);
    print("at the start");
    setenv("OMP_NUM_THREADS", "9", 1); /* too late */
    if (argc > 1) {
        cpu_set_t mask;
        int cpu = 0;
        sched_getaffinity(0, sizeof mask, &mask);
        while (!CPU_ISSET(cpu, &mask))
            cpu++;
        CPU_ZERO(&mask);
        CPU_SET(cpu, &mask);
        sched_setaffinity(0, sizeof mask, &mask);
    }
    omp_sched_t schedule;
    int chunk;
    omp_get_schedule(&schedule, &chunk);
    printf("threads %d, processors %d, places %d, binding %d, dynamic %d, limit %d, schedule %d %d, tick %g\n",
           omp_get_max_threads(), omp_get_num_procs(), omp_get_num_places(), omp_get_proc_bind(), omp_get_dynamic(),
           omp_get_thread_limit(), (int)schedule, chunk, omp_get_wtick());
    omp_set_schedule(omp_sched_static, 1);
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < 4; i++)
        describe_member(i);
    print("loop");
#pragma omp parallel
    describe_member(omp_get_thread_num());
    print("default");
#pragma omp parallel proc_bind(spread)
    describe_member(omp_get_thread_num());
    print("spread");
    omp_set_nested(1);
    printf("levels %d\n", omp_get_max_active_levels());
#pragma omp parallel num_threads(2)
    {
        int outer = omp_get_thread_num();
#pragma omp parallel num_threads(3)
        describe_member(3 * outer + omp_get_thread_num());
    }
    print("nested");
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "MP_") == *variable + 1)
            puts(*variable);
}
