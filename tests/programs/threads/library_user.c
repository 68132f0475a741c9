/* Uses team_library.c beside a region of its own, and names the OpenMP runtimes in its memory. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

int library_team(void);

int main(void)
{
    int own = 0;
    omp_set_num_threads(3);
#pragma omp parallel reduction(+ : own)
    own += omp_get_thread_num() + 1;
    printf("%d %d\n", own, library_team());

    char line[4096];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        if (strstr(line, " r-xp ") && (strstr(line, "/libgomp") || strstr(line, "/libomp")))
            puts(strstr(line, "/libgomp") ? "libgomp" : "libomp");
}
