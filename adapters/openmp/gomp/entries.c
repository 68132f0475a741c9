/* The entry points that need nothing but passing on, and the Fortran forms of the library routines. libomp has Fortran
 * forms too, but none for 8-byte integers, and some that take by value what gfortran passes by reference. */
#include "tasks.h"

#include <limits.h>

static word narrowed(int64_t number)
{
    return (word)(number < INT_MIN ? INT_MIN : number > INT_MAX ? INT_MAX : number);
}

/* Six arguments travel in registers, whether they were given or not. */
#define PASS_AS(version, name, libomp_name, before)                \
    __asm__(".symver " #name ", " #name "@@@" version);            \
    INSTR_EXPORT word pass_##name(WORDS_6(word)) __asm__(#name);   \
    word pass_##name(WORDS_6(word))                                \
    {                                                              \
        before;                                                    \
        return ORIGINAL_LIKE(pass_##name, libomp_name)(WORDS_6()); \
    }
#define PASS(version, name) PASS_AS(version, name, name, )
#define BARRIER(version, name) PASS_AS(version, name, name, task_catch_up(own_task()))
#define ROUTINE(version, name) PASS(version, name) PASS_AS(version, name##_, name, )

#define WITH_NUMBER(version, name, suffix, integer)           \
    ENTRY(version, word, name##suffix, const integer *number) \
    {                                                         \
        return pass_##name(narrowed(*number), 0, 0, 0, 0, 0); \
    }
#define FOR_FORTRAN(version, name) WITH_NUMBER(version, name, _, int32_t) WITH_NUMBER(version, name, _8_, int64_t)
#define WITH_INTEGER(version, name) PASS(version, name) FOR_FORTRAN(version, name)
#define SETTER(version, name) PASS_AS(version, name, name, task_will_change_setting()) FOR_FORTRAN(version, name)

#include "entries.def"
