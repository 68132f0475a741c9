#include "constructs.h"

#include <stdatomic.h>

instr_region construct_region(enum construct construct)
{
    static const struct instr_region_spec specs[CONSTRUCT_COUNT] = {
#define CONSTRUCT(id, text, kind)                    \
    [CONSTRUCT_##id] = {.name = text,                \
                        .paradigm = PARADIGM_OPENMP, \
                        .role = ROLE_##kind,         \
                        .file = ROLE_##kind == ROLE_WRAPPER ? "OMP" : NULL},
#include "constructs.def"
#undef CONSTRUCT
    };
    static _Atomic instr_region regions[CONSTRUCT_COUNT];

    instr_region region = regions[construct];
    if (unlikely(!region))
        regions[construct] = region = instr_region_define(&specs[construct]);
    return region;
}
