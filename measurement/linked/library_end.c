/* Installed as an object of its own, which the wrapper links into shared libraries. A plain program that closes one
 * does not pass through the core's dlclose. */
#include "adapter.h"

/* The lowest priority runs last, after the library's own destructors. */
__attribute__((destructor(101))) static void announce_end(void)
{
    instr_library_end((const void *)announce_end);
}
