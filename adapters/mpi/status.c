#include "status.h"

#include "hooks.h"
#include "loader.h"

#include <string.h>

bool need_statuses(struct call *call, int count)
{
    /* In C, both families give MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE the same value. */
    if (call->fortran ? !is_fortran_ignored_status(call->statuses) : call->statuses != MPI_STATUS_IGNORE)
        return true;
    MPI_Status *own = count <= NEARBY_REQUESTS ? call->nearby_statuses : call_borrow(call, count * sizeof *own);
    if (own)
        call->statuses = own;
    return own;
}

void need_status(struct call *call)
{
    need_statuses(call, 1);
}

MPI_Status status_at(const struct call *call, int index)
{
    MPI_Status status;
    memcpy(&status, (const char *)call->statuses + index * sizeof status, sizeof status);
    return status;
}

/* Both families keep a status's length in bytes, so the datatype, which may have been freed since, is not needed. */
uint64_t status_bytes(const MPI_Status *status)
{
    int bytes = 0;
    PMPI_Get_count(status, MPI_BYTE, &bytes);
    MPI_Count large = bytes;
    if (unlikely(bytes == MPI_UNDEFINED))
        PMPI_Get_elements_x(status, MPI_BYTE, &large);
    return large > 0 ? large : 0;
}
