/* What the C and the Fortran entry points of the user API share. */
#pragma once

#include "adapter.h"

#include <instr/user.h>

/* `spec` says what the region is called and where it is, and `type` holds INSTR_USER_REGION_TYPE flags. */
instr_region user_region(struct instr_region_spec spec, int type);

static inline void *handle_value(instr_user_handle const *handle)
{
    return __atomic_load_n(handle, __ATOMIC_ACQUIRE);
}

/* Threads may race to fill in a handle, but all bring the same value. */
static inline void handle_fill(instr_user_handle *handle, void *value)
{
    __atomic_store_n(handle, value, __ATOMIC_RELEASE);
}
