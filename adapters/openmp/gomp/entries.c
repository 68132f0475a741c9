/* The entry points that need nothing but passing on, and the Fortran forms of the library routines. libomp has Fortran
 * forms too, but none for 8-byte integers, and some that take by value what gfortran passes by reference. */
#include "tasks.h"

#include <limits.h>

static word narrowed(int64_t number)
{
    return (word)(number < INT_MIN ? INT_MIN : number > INT_MAX ? INT_MAX : number);
}

/* Six arguments travel in registers, whether they were given or not. */
#define RENAME(version, name, libomp_name)                  \
    ENTRY(version, word, name, WORDS_6(word))               \
    {                                                       \
        return ORIGINAL_LIKE(name, libomp_name)(WORDS_6()); \
    }
#define PASS(version, name) RENAME(version, name, name)

#define FORTRAN(version, name, argument, ...) \
    ENTRY(version, word, name, __VA_ARGS__)   \
    {                                         \
        return argument;                      \
    }
#define CALL(name, first) name(first, 0, 0, 0, 0, 0)

#define ROUTINE(version, name) PASS(version, name) RENAME(version, name##_, name)
#define FOR_INTEGERS(version, name) \
    FORTRAN(version, name##_, CALL(name, *number), const int32_t *number) \
    FORTRAN(version, name##_8_, CALL(name, narrowed(*number)), const int64_t *number)
#define WITH_INTEGER(version, name) PASS(version, name) FOR_INTEGERS(version, name)
#define SETTER(version, name) \
    ENTRY(version, word, name, WORDS_6(word)) \
    { \
        task_make_real(own_task()); \
        return ORIGINAL(name)(WORDS_6()); \
    } \
    FOR_INTEGERS(version, name)

#include "entries.def"
