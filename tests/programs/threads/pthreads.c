/* Threads that are created, wait and end in known ways. The argument names the part to run. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_key_t key;
static int total, is_waiting, may_go;

void run_on_library_thread(void (*callback)(void));

__attribute__((noinline)) void count(void)
{
    pthread_mutex_lock(&mutex);
    total++;
    pthread_mutex_unlock(&mutex);
}

__attribute__((noinline)) void *counter(void *times)
{
    for (size_t i = 0; i < (size_t)times; i++)
        count();
    return times;
}

__attribute__((noinline)) void *waiter(void *unused)
{
    pthread_mutex_lock(&mutex);
    __atomic_store_n(&is_waiting, 1, __ATOMIC_SEQ_CST);
    while (!may_go)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void await_waiter(void)
{
    while (!__atomic_load_n(&is_waiting, __ATOMIC_SEQ_CST))
        usleep(1000);
}

__attribute__((noinline)) void waits(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, counter, (void *)100);
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_join(threads[i], &result);
        total += result == (void *)100;
    }
    pthread_create(&threads[3], NULL, waiter, NULL);
    await_waiter();
    pthread_mutex_lock(&mutex);
    if (pthread_mutex_trylock(&mutex) == 0)
        abort();
    usleep(100000);
    may_go = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    pthread_join(threads[3], NULL);
}

__attribute__((noinline)) void destructor(void *value)
{
    (void)value;
    count();
}

__attribute__((noinline)) void *leaver(void *unused)
{
    pthread_setspecific(key, &key);
    pthread_exit(unused);
}

__attribute__((noinline)) int c11_thread(void *unused)
{
    (void)unused;
    return -7;
}

__attribute__((noinline)) void *sleeper(void *unused)
{
    __atomic_store_n(&is_waiting, 1, __ATOMIC_SEQ_CST);
    for (;;)
        pause();
    return unused;
}

__attribute__((noinline)) void endings(void)
{
    pthread_t thread;
    pthread_key_create(&key, destructor);
    pthread_create(&thread, NULL, leaver, NULL);
    pthread_join(thread, NULL);

    thrd_t c11;
    int result;
    thrd_create(&c11, c11_thread, NULL);
    thrd_join(c11, &result);
    total += result == -7;

    pthread_create(&thread, NULL, waiter, NULL);
    await_waiter();
    pthread_cancel(thread);
    pthread_join(thread, NULL);

    /* This one outlives main. */
    is_waiting = 0;
    pthread_create(&thread, NULL, sleeper, NULL);
    await_waiter();
}

__attribute__((noinline)) void many(void)
{
    for (int round = 0; round < 500; round++) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            pthread_create(&threads[i], NULL, counter, (void *)1);
        for (int i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
    }
}

__attribute__((noinline)) void library(void)
{
    run_on_library_thread(count);
}

int main(int argc, char **argv)
{
#define PART(name)                           \
    if (argc > 1 && !strcmp(argv[1], #name)) \
    name()
    PART(waits);
    PART(endings);
    PART(many);
    PART(library);
    printf("%d\n", total);
}
