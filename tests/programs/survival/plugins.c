/* With -DNAME a library that has a function of that name. Else a program that opens libraries one after another. */
#ifdef NAME
void NAME(void)
{
}

void run(void)
{
    NAME();
}
#else
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW), (*run)(void) = (void (*)(void))dlsym(library, "run");
        printf("%p\n", (void *)run);
        run();
        dlclose(library);
    }
}
#endif
