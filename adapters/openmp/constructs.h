/* The regions of OpenMP's constructs. */
#pragma once

#include "adapter.h"

enum construct {
    CONSTRUCT_NONE,
#define CONSTRUCT(id, name, role) CONSTRUCT_##id,
#include "constructs.def"
#undef CONSTRUCT
    CONSTRUCT_COUNT,
    CONSTRUCT_AS_REPORTED, /* for a call that serves several */
};

/* The region with the construct's bare name. */
instr_region construct_region(enum construct construct);

static inline instr_region construct_at(enum construct construct, const void *code)
{
    return instr_region_at(construct_region(construct), code);
}
