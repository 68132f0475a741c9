/* Loops that GCC compiles and libclang passes over. main calls each function with a loop once. */
static volatile int sink;

#if __GNUC__ >= 8
#define NEW_GCC 1
#include "conditions.h"
#endif
#define UNROLLS NEW_GCC

/* Its name is part of one in the header. */
static int in_header(void)
{
    return sink;
}

static int short_in_a_loop(void)
{
    return in_header();
}

static void loop_under_a_macro(int count)
{
#if UNROLLS
    for (int i = 0; i < count; i++)
        sink += short_in_a_loop();
#endif
}

static void loop_under_two_lines(int count)
{
#if defined(A_MACRO_WITH_A_NAME_SO_LONG_THAT_THE_CONDITION_TAKES_TWO_LINES) || \
    (!defined(ANOTHER_MACRO_WITH_A_LONG_NAME) && !defined(__clang__))
    for (int i = 0; i < count; i++)
        sink += i;
#endif
}

int main(void)
{
    loop_under_a_macro(100);
    loop_under_two_lines(100);
    loop_in_header(100);
    return 0;
}
