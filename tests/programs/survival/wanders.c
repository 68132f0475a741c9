/* Opens ./library.so, leaves the directory, and first calls it from a thread with a small stack. */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#ifdef LIBRARY
void *visit(void *argument)
{
    return argument;
}
#else
int main(void)
{
    void *(*visit)(void *) = (void *(*)(void *))dlsym(dlopen("./library.so", RTLD_NOW), "visit");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 << 10);
    pthread_t thread;
    return chdir("/") || pthread_create(&thread, &attributes, visit, NULL) || pthread_join(thread, NULL);
}
#endif
