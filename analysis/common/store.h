/* Memory and failure in a command that reads, prints and exits: without memory or input it says why and ends. */
#pragma once

#include "array.h"
#include "problem.h"

#include <stdlib.h>

/* Prints "<command>: <text>" and exits with 1. */
__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);

static inline void require_memory(bool is_there)
{
    if (!is_there)
        give_up("out of memory");
}

/* Zeroed. The caller frees it. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
#define NEW(type, count) ((type *)allocate(count, sizeof(type)))

/* Frees each of its arguments. */
#define FREE_ALL(...) free_all((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))
void free_all(void *const *parts, size_t count);

#define PUSH(array, ...) require_memory(ARRAY_PUSH(array, __VA_ARGS__))

/* These last until the command ends. */
__attribute__((returns_nonnull)) void *keep(void *from_malloc);
#define LASTING(type, count) ((type *)keep(NEW(type, count)))
__attribute__((format(printf, 1, 2), returns_nonnull)) const char *text_of(const char *format, ...);

/* The numbers below `count`, by falling `values`; equal ones keep their order. The caller frees them. */
size_t *falling_order(const double *values, size_t count);

static inline double larger(double first, double second)
{
    return first > second ? first : second;
}

static inline double smaller(double first, double second)
{
    return first < second ? first : second;
}

/* 0 where there is nothing to divide by. */
static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}
