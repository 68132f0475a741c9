/* The hooks that -finstrument-functions calls. */
#include "adapter.h"

/* The caller's stack pointer, without making the hook set up a frame pointer. */
#define STACK() __builtin_dwarf_cfa()

static void enter(void *function, void *caller)
{
    (void)caller;
    instr_function_enter(function, __builtin_return_address(0), STACK());
}

static void leave(void *function, void *caller)
{
    (void)caller;
    instr_function_leave(function, __builtin_return_address(0), STACK());
}

INSTR_EXPORT __attribute__((alias("enter"))) void __cyg_profile_func_enter(void *function, void *caller);
INSTR_EXPORT __attribute__((alias("leave"))) void __cyg_profile_func_exit(void *function, void *caller);

uintptr_t instr_entry_hook(void)
{
    return (uintptr_t)enter;
}

uintptr_t instr_exit_hook(void)
{
    return (uintptr_t)leave;
}
