/* Every macro of the user API. It compiles as C and as C++. */
#include <instr/user.h>
#include <stdio.h>

INSTR_USER_GLOBAL_REGION_DEFINE(everywhere)
INSTR_USER_METRIC_GLOBAL(energy)

static void by_size(int size)
{
    INSTR_USER_FUNC_BEGIN()
    INSTR_USER_PARAMETER_INT64("size", size)
    INSTR_USER_FUNC_END()
    (void)size;
}

static void unseen(void)
{
    INSTR_USER_REGION_BY_NAME_BEGIN("unseen", INSTR_USER_REGION_TYPE_COMMON)
    INSTR_USER_REGION_BY_NAME_END("unseen")
}

int main(int count, char **arguments)
{
    INSTR_USER_REGION_DEFINE(solve)
    INSTR_USER_REGION_DEFINE(step)
    INSTR_USER_METRIC_LOCAL(cells)
    INSTR_USER_METRIC_LOCAL(balance)
    INSTR_USER_METRIC_INIT(cells, "cells", "cells", INSTR_USER_METRIC_TYPE_UINT64, INSTR_USER_METRIC_CONTEXT_CALLPATH)
    INSTR_USER_METRIC_INIT(balance, "balance", "", INSTR_USER_METRIC_TYPE_INT64, INSTR_USER_METRIC_CONTEXT_CALLPATH)
    INSTR_USER_METRIC_INIT(energy, "energy", "J", INSTR_USER_METRIC_TYPE_DOUBLE, INSTR_USER_METRIC_CONTEXT_GLOBAL)
    INSTR_USER_REGION_INIT(everywhere, "everywhere", INSTR_USER_REGION_TYPE_PHASE)

    INSTR_USER_REGION_BEGIN(solve, "solve", INSTR_USER_REGION_TYPE_LOOP)
    for (int i = 0; i < 3; i++) {
        INSTR_USER_REGION_BEGIN(step, "step", INSTR_USER_REGION_TYPE_DYNAMIC);
        INSTR_USER_REGION_ENTER(everywhere)
        INSTR_USER_METRIC_UINT64(cells, 100)
        INSTR_USER_METRIC_INT64(balance, -2)
        INSTR_USER_METRIC_DOUBLE(energy, 0.5)
        INSTR_USER_REGION_END(everywhere)
        INSTR_USER_REGION_END(step);
    }
    INSTR_USER_REGION_END(solve)

    by_size(-1);
    by_size(8);
    by_size(8);
    INSTR_USER_REGION_BY_NAME_BEGIN("named", INSTR_USER_REGION_TYPE_COMMON)
    INSTR_USER_PARAMETER_STRING("kind", "a<b")
    INSTR_USER_PARAMETER_UINT64("big", UINT64_MAX)
    INSTR_USER_REGION_BY_NAME_END("named")

    int was_on = INSTR_RECORDING_IS_ON();
    INSTR_RECORDING_OFF()
    unseen();
    if (count > 1)
        INSTR_USER_REGION_BY_NAME_END(arguments[1])
    printf("on %d, then %d\n", was_on, INSTR_RECORDING_IS_ON());
    INSTR_RECORDING_ON()
    (void)arguments;
    return 0;
}
