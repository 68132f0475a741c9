#pragma once

#include "vocabulary.h"

/* What two values of a metric amount to. */
static inline union value value_combine(enum value_type type, union value first, union value second)
{
    switch (type) {
    case VALUE_REAL:
        return (union value){.real = first.real + second.real};
    case VALUE_MINIMUM:
        return first.real < second.real ? first : second;
    case VALUE_MAXIMUM:
        return first.real > second.real ? first : second;
    default:
        return (union value){.count = first.count + second.count};
    }
}
