/* The groups of the score table. Of two that sort alike, the earlier here comes first. */
#pragma once

#include "definitions.h"

/* (name, whether a filter can remove its regions, the pattern of their paradigm) */
#define GROUPS(ROW)                   \
    ROW(ALL, true, "")                \
    ROW(FLT, true, "")                \
    ROW(USR, true, "")                \
    ROW(SCOREP, false, "measurement") \
    ROW(COM, true, "")                \
    ROW(MPI, false, "mpi")            \
    ROW(OMP, false, "openmp")         \
    ROW(SHMEM, false, "shmem")        \
    ROW(PTHREAD, false, "pthread")    \
    ROW(CUDA, true, "cuda")           \
    ROW(OPENCL, false, "opencl")      \
    ROW(OPENACC, false, "openacc")    \
    ROW(MEMORY, false, "memory")      \
    ROW(IO, false, "io")              \
    ROW(KOKKOS, true, "kokkos:*")     \
    ROW(HIP, true, "hip?(:*)")        \
    ROW(LIB, true, "libwrap:*")

#define GROUP_ID(name, is_filterable, paradigm) GROUP_##name,
enum group { GROUPS(GROUP_ID) GROUP_COUNT };

const char *group_name(enum group group);
bool group_is_filterable(enum group group);

/* The group of each region. The caller frees them. */
enum group *groups_of_regions(const struct definitions *definitions);
