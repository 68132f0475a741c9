#include "store.h"

#include "terminal.h"

#include <stdarg.h>
#include <stdlib.h>

void give_up(const char *format, ...)
{
    struct problem problem;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    complain(problem.text);
    exit(1);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    require_memory(memory);
    return memory;
}

void free_all(void *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(parts[i]);
}

void *keep(void *from_malloc)
{
    static ARRAY(void *) kept;
    require_memory(from_malloc && ARRAY_PUSH(&kept, from_malloc));
    return from_malloc;
}

const char *text_of(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return keep(length < 0 ? NULL : text);
}

static int by_falling_value(const void *left, const void *right, void *values)
{
    size_t first = *(const size_t *)left, second = *(const size_t *)right;
    double difference = ((const double *)values)[second] - ((const double *)values)[first];
    return difference > 0 ? 1 : difference < 0 ? -1 : (first > second) - (first < second);
}

size_t *falling_order(const double *values, size_t count)
{
    size_t *order = NEW(size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_falling_value, (void *)values);
    return order;
}
