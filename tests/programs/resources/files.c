/* Known I/O through POSIX and stdio, beside I/O that is no file's. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : exit(__LINE__))

static char data[1 << 16];

void posix_out(void)
{
    struct stat status;
    int file = open("raw \"é\".dat", O_WRONLY | O_CREAT, 0600);
    EXPECT(fstat(file, &status) == 0 && (status.st_mode & 0777) == 0600);
    for (int i = 0; i < 10; i++)
        EXPECT(write(file, data, 4096) == 4096);
    EXPECT(pwrite(file, data, 4097, 40960) == 4097);
    int copy = fcntl(file, F_DUPFD, 100);
    close(file);
    EXPECT(writev(copy, (struct iovec[]){{data, 10}, {data, 20}}, 2) == 30);
    close(copy);
}

void posix_in(void)
{
    int file = openat(AT_FDCWD, "./raw \"é\".dat", O_RDONLY);
    while (read(file, data, sizeof data) > 0) {
    }
    EXPECT(write(file, data, 5) == -1 && errno == EBADF);
    close(file);
    EXPECT(open("absent", O_RDONLY) == -1 && errno == ENOENT);
}

void no_files(void)
{
    int ends[2];
    EXPECT(pipe(ends) == 0 && write(ends[1], data, 7) == 7 && read(ends[0], data, 7) == 7);
    FILE *memory = fmemopen(data, 100, "w");
    errno = 0;
    EXPECT(fprintf(memory, "%d", 12) == 2 && errno == 0);
    fclose(memory);
}

void stdio_out(void)
{
    FILE *file = fopen("text", "w");
    fprintf(file, "%d %.1f\n", 12345, 2.5);
    fputs("a line\nanother\n", file);
    fputc('x', file);
    fwrite(data, 8, 100, file);
    pid_t child = vfork();
    if (!child) {
        close(fileno(file));
        _exit(0);
    }
    waitpid(child, NULL, 0);
    putc('y', file);
    fclose(file);
}

void stdio_in(void)
{
    int number;
    double real;
    char *line = NULL;
    size_t size;
    FILE *file = fopen("text", "r");
    EXPECT(fscanf(file, "%d %lf\n", &number, &real) == 2 && number == 12345 && real == 2.5);
    EXPECT(fgets(data, 100, file) && getline(&line, &size, file) == 8 && fgetc(file) == 'x');
    EXPECT(fread(data, 1, 5000, file) == 801 && getc(file) == EOF);
    fclose(file);
}

void *append(void *file)
{
    for (int i = 0; i < 1000; i++)
        EXPECT(write(*(int *)file, "abc", 3) == 3);
    return NULL;
}

void many_files(int count)
{
    for (int i = 0; i < count; i++) {
        snprintf(data, sizeof data, "many-%d", i);
        int file = creat(data, 0600);
        EXPECT(write(file, "z", 1) == 1 && close(file) == 0 && unlink(data) == 0);
    }
}

int main(int count, char **arguments)
{
    posix_out();
    posix_in();
    no_files();
    stdio_out();
    stdio_in();
    int file = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, append, &file);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%s %d\n", "done", 1);
    if (count > 1) {
        many_files(atoi(arguments[1]));
        raise(SIGTERM);
    }
    return 0;
}
