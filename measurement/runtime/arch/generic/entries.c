#include "adapter.h"
#include "arch/cpu.h"

/* Adapters ask whether an address lies here. */
const char instr_return_points[INSTR_RETURN_POINTS * INSTR_RETURN_POINT_SIZE] = {0};

bool cpu_tells_name(char name[CPU_NAME_SIZE])
{
    *name = '\0';
    return false;
}

unsigned cpu_vector_bits(void)
{
    return 0;
}
