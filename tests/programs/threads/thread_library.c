/* A library that is not instrumented, with a thread and a mutex of its own. */
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *run(void *callback)
{
    pthread_mutex_lock(&mutex);
    ((void (*)(void))callback)();
    pthread_mutex_unlock(&mutex);
    return NULL;
}

void run_on_library_thread(void (*callback)(void))
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, (void *)callback);
    pthread_join(thread, NULL);
}
