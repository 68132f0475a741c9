/* Arrays that grow. One starts zeroed, and is released by free(array.items). */
#pragma once

#include "basics.h"

#include <stdbool.h>
#include <stddef.h>

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Both are false without memory, and leave the array as it was. */
#define ARRAY_RESERVE(array, wanted) array_reserve(&(array)->items, &(array)->capacity, wanted, sizeof *(array)->items)
#define ARRAY_PUSH(array, ...)                                                           \
    (((array)->count < (array)->capacity || ARRAY_RESERVE(array, (array)->count + 1)) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

bool array_reserve(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);
