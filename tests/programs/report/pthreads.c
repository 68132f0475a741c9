#include "planted.h"

#include <pthread.h>

static double seconds[2];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

SEEN void *search_part(void *own)
{
    *(double *)own = sound_work(repaired ? 240 : own == seconds ? 60 : 420);
    return NULL;
}

SEEN void *log_part(void *own)
{
    for (int i = 0; i < 3; i++) {
        sound_work(repaired ? 90 : 0);
        double start = now();
        pthread_mutex_lock(&lock);
        *(double *)own += now() - start;
        sound_work(repaired ? 0 : 90);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    (void)count;
    int locks = is_case(arguments, "lock");
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, locks ? log_part : search_part, &seconds[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", (seconds[1] + (locks ? seconds[0] : -seconds[0])) / 2);
}
