/* GCC reads this file and libclang does not. main calls each function once. */
#include <stdio.h>

static volatile int sink;

static inline void loop_over_unknown_type(int count)
{
    for (__typeof__(__builtin_has_attribute(sink, aligned) + 0) i = 0; i < count; i++)
        sink += i;
}

static inline void loop_in_nested_function(int count)
{
    void nested(void)
    {
        for (int i = 0; i < count; i++)
            sink += i;
    }
    nested();
}

static inline void loop_only_for_gcc(int count)
{
#ifndef __clang__
    for (int i = 0; i < count; i++)
        sink += i;
#endif
}

int main(void)
{
    loop_over_unknown_type(100);
    loop_in_nested_function(100);
    loop_only_for_gcc(100);
    printf("%d\n", sink);
    return 0;
}
