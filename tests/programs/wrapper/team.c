#include <stdio.h>

int main(void)
{
    int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
    threads++;
#ifdef TARGET
#pragma omp target map(threads)
    threads++;
#endif
    printf("%d threads\n", threads);
    return 0;
}
