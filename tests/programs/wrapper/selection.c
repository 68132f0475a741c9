/* main calls each function twice. Their names say what selection is to make of them. */
#include <math.h>
#include <stdio.h>

#define FOR_EACH(i, count) for (int i = 0; i < (count); i++)

static volatile double sink;

static inline double short_square(double x)
{
    return x * x;
}

static double short_norm(const double *v)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += short_square(v[i]);
    return sqrt(sum);
}

inline int short_c99(int x)
{
    return x + 1;
}

static inline void kept_loop(int count)
{
    for (int i = 0; i < count; i++)
        sink += i;
}

static void kept_long_constant_loop(void)
{
    for (int i = 0; i < 1000; i++)
        sink += i;
}

static void kept_macro_loop(int count)
{
    FOR_EACH(i, count)
        sink += i;
}

static void kept_printer(void)
{
    printf("%g\n", sink);
}

void kept_external(void)
{
    sink += 1;
}

/* GCC's list would take this name for a part of the next one. */
static inline void add(void)
{
    sink += 2;
}

static void kept_add_all(int count)
{
    while (count--)
        sink += 2;
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 2; i++) {
        sink += short_norm((double[]){argc, 2, 2}) + short_c99(i);
        kept_loop(argc + 9);
        kept_long_constant_loop();
        kept_macro_loop(argc + 9);
        kept_external();
        add();
        kept_add_all(argc + 9);
        kept_printer();
    }
    return 0;
}
