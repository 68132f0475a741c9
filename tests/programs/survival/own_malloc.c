/* A program with an instrumented allocator that holds a lock. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char heap[256 << 20];
static size_t used;

size_t *carve(size_t size)
{
    size_t *block = (size_t *)(heap + used);
    used += (size + 31) & ~(size_t)15;
    *block = size;
    return block + 2;
}

void *malloc(size_t size)
{
    pthread_mutex_lock(&lock);
    void *block = carve(size);
    pthread_mutex_unlock(&lock);
    return block;
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    size_t old = block ? ((size_t *)block)[-2] : 0;
    void *larger = malloc(size);
    return block ? memcpy(larger, block, old < size ? old : size) : larger;
}

void allocate(void)
{
    for (int i = 0; i < 100; i++)
        free(malloc(10));
}

int main(void)
{
    allocate();
}
