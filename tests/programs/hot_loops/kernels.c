/* Loops whose code is known. "program KERNEL..." runs each for a fifth of a second of CPU time, or for $SECONDS_EACH.
 */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL(name)                                                                                   \
    __attribute__((noinline)) double name(long count, double *restrict out, const double *restrict in, \
                                          const int *restrict order __attribute__((unused)))

KERNEL(polynomial)
{
    for (long i = 0; i < count; i++) /* polynomial */
        out[i] = ((((in[i] * 0.1 + 0.2) * in[i] + 0.3) * in[i] + 0.4) * in[i] + 0.5) * in[i] + 0.6;
    return 0;
}

KERNEL(dot)
{
    double sum = 0;
#ifdef REORDER
#pragma omp simd reduction(+ : sum)
#endif
    for (long i = 0; i < count; i++) /* dot */
        sum += in[i] * out[i];
    return sum;
}

KERNEL(exponential)
{
    for (long i = 0; i < count; i++) /* exponential */
        out[i] = exp(in[i]);
    return 0;
}

KERNEL(root)
{
    for (long i = 0; i < count; i++) /* root */
        out[i] = sqrt(in[i]) / (1 + in[i]);
    return 0;
}

KERNEL(recurrence)
{
    for (long i = 1; i < count; i++) /* recurrence */
        out[i] = out[i - 1] * 0.5 + in[i];
    return 0;
}

KERNEL(prefix_sum)
{
    double sum = 0;
    for (long i = 0; i < count; i++) /* prefix_sum */
        out[i] = sum += in[i];
    return sum;
}

KERNEL(compensated)
{
    double sum = 0, lost = 0;
    for (long i = 0; i < count; i++) {
        double term = in[i] * out[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return sum;
}

KERNEL(search)
{
    long i = 0;
    while (i < count && in[i] * in[i] + out[i] < 1e9) /* search */
        i++;
    return (double)i;
}

KERNEL(gather)
{
    double sum = 0;
    for (long i = 0; i < count; i++) /* gather */
        sum += in[order[i]] * out[i];
    return sum;
}

KERNEL(column)
{
    double sum = 0;
    for (long i = 0; i < count; i++) /* column */
        sum += in[i * count] * out[i];
    return sum;
}

KERNEL(choice)
{
    for (long i = 0; i < count; i++) /* choice */
        if (in[i] > 0.1)
            out[i] = 1 / (in[i] * in[i] + 3) + in[i];
    return 0;
}

KERNEL(copy)
{
    for (long i = 0; i < count; i++) /* copy */
        out[i] = in[count - 1 - i];
    return 0;
}

KERNEL(asserting)
{
    for (long i = 0; i < count; i++) { /* asserting */
        assert(order[i] >= 0);
        assert(order[i] < count);
        out[i] = in[order[i]];
    }
    return 0;
}

int main(int count, char **arguments)
{
    enum { LENGTH = 1536, ROUNDS = 200 };
    static const struct {
        const char *name;
        double (*function)(long, double *, const double *, const int *);
    } kernels[] = {{"polynomial", polynomial}, {"dot", dot},       {"exponential", exponential}, {"root", root},
                   {"recurrence", recurrence}, {"choice", choice}, {"asserting", asserting},     {"copy", copy}};
    static double out[LENGTH], in[LENGTH];
    static int order[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        in[i] = (double)i / LENGTH;
        order[i] = i * 7 % LENGTH;
    }
    double seconds = getenv("SECONDS_EACH") ? strtod(getenv("SECONDS_EACH"), NULL) : 0.2, sum = 0;
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
            for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC);
                 strcmp(arguments[word], kernels[i].name) == 0 && clock() < end;)
                for (int round = 0; round < ROUNDS; round++)
                    sum += kernels[i].function(LENGTH, out, in, order);
    printf("%d\n", sum >= 0);
}
