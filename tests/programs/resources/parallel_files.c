/* Each rank writes a file of its own and its part of a shared one, and leaks a block. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void *volatile kept;

int main(int count, char **arguments)
{
    int rank;
    char name[1000] = "";
    MPI_File shared;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &shared);
    MPI_File_write_at_all(shared, rank * 1000, name, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&shared);
    sprintf(name, "own-%d", rank);
    FILE *own = fopen(name, "w");
    fwrite(name, 100, rank + 1, own);
    fclose(own);
    kept = malloc(300);
    MPI_Finalize();
    return 0;
}
