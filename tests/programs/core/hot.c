/* Functions on both sides of each rule of throttling. It prints a sum, and how many bytes of its own code changed. */
#include <instr/user.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

extern const char __executable_start[], etext[];
static _Thread_local volatile long sum;

__attribute__((noinline)) void tiny(int i)
{
    sum += i;
}

__attribute__((noinline)) int tiny_with_result(int i)
{
    return (int)(sum += i & 1);
}

__attribute__((noinline)) void rare(void)
{
    sum++;
}

__attribute__((noinline)) void above_user_region(void)
{
    INSTR_USER_REGION_BY_NAME_BEGIN("marked", INSTR_USER_REGION_TYPE_COMMON)
    INSTR_USER_REGION_BY_NAME_END("marked")
}

static inline int low(int x)
{
    return (int)(sum += x);
}

static inline int high(int x)
{
    return (int)(sum -= x);
}

/* Compilers like to give both inlined functions one hook call. */
__attribute__((noinline)) void choose(int count)
{
    for (int i = 0; i < count; i++)
        sum = i % 1000 ? low(i) : high(i);
}

void *work(void *result)
{
    for (int i = 0; i < 2000000; i++) {
        tiny(i);
        tiny_with_result(i);
        if (i % 400 == 0)
            rare();
        if (i % 10 == 0)
            above_user_region();
    }
    choose(2000000);
    *(long *)result = sum;
    return NULL;
}

int main(void)
{
    size_t size = (size_t)(etext - __executable_start), changed = 0;
    char *before = memcpy(malloc(size), __executable_start, size);
    long sums[2];
    pthread_t other;
    pthread_create(&other, NULL, work, &sums[1]);
    work(&sums[0]);
    pthread_join(other, NULL);
    for (size_t i = 0; i < size; i++)
        changed += before[i] != ((const volatile char *)__executable_start)[i];
    printf("%ld %ld %zu\n", sums[0], sums[1], changed);
    free(before);
}
