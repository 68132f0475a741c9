/* A merge sort in which each half is a task, down to pieces of a few microseconds. The argument is the number of
 * arrays. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 1 << 18, PIECE = 128 };

static unsigned values[LENGTH], spare[LENGTH];

void sort_by_insertion(int start, int end)
{
    for (int next = start + 1; next < end; next++) {
        unsigned value = values[next];
        int at = next;
        for (; at > start && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

void merge(int start, int middle, int end)
{
    for (int to = start, left = start, right = middle; to < end; to++)
        spare[to] = right == end || (left < middle && values[left] <= values[right]) ? values[left++] : values[right++];
    memcpy(values + start, spare + start, (size_t)(end - start) * sizeof *values);
}

void sort(int start, int end) /* NOLINT(misc-no-recursion) */
{
    if (end - start <= PIECE) {
        sort_by_insertion(start, end);
        return;
    }
    int middle = (start + end) / 2;
#pragma omp task
    sort(start, middle);
#pragma omp task
    sort(middle, end);
#pragma omp taskwait
    merge(start, middle, end);
}

int main(int count, char **arguments)
{
    long arrays = count == 2 ? strtol(arguments[1], NULL, 10) : 1;
    unsigned seed = 1, medians = 0;
    for (long array = 0; array < arrays; array++) {
        unsigned sum = 0;
        for (int i = 0; i < LENGTH; i++)
            sum += values[i] = seed = seed * 1664525U + 1013904223U;
#pragma omp parallel
#pragma omp single
        sort(0, LENGTH);
        for (int i = 0; i < LENGTH; i++) {
            if (i > 0 && values[i - 1] > values[i])
                return EXIT_FAILURE;
            sum -= values[i];
        }
        if (sum != 0)
            return EXIT_FAILURE;
        medians ^= values[LENGTH / 2];
    }
    printf("%u\n", medians);
}
