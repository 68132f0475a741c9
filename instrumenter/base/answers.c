#include "answers.h"

#include "files.h"
#include "hash.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A new answer takes the place of an old one, so the cache does not grow. */
enum { SLOTS = 256, SECONDS_KEPT = 60 };

static uint64_t key_of(const struct words *question)
{
    const char *program = find_program(question->items[0]);
    struct stat file = {0};
    if (program)
        stat(program, &file);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    uint64_t key = hash_text(0, format("%s %s %ju %jd.%ld", host, path_resolved("."), (uintmax_t)file.st_ino,
                                       (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec));
    for (size_t i = 0; i < question->count; i++)
        key = hash_text(key, question->items[i]);
    for (char **variable = environ; *variable; variable++)
        key = hash_text(key, *variable);
    return key;
}

/* A file holds the key, the output and the errors, each with a NUL after it. */
static bool recall(const char *path, const char *key, struct captured *answer)
{
    struct stat file;
    size_t size;
    const char *text =
        !stat(path, &file) && labs(time(NULL) - file.st_mtime) < SECONDS_KEPT ? read_file(path, &size) : NULL;
    if (!text || strcmp(text, key) != 0 || strlen(key) + 1 >= size)
        return false;
    answer->output = text + strlen(key) + 1;
    answer->errors = answer->output + strlen(answer->output) + 1;
    return answer->errors < text + size && answer->errors + strlen(answer->errors) + 1 == text + size;
}

static void keep(const char *path, const char *key, const struct captured *answer)
{
    char *partial = format("%s.XXXXXX", path);
    int descriptor = make_directories(path_directory(path)) ? mkstemp(partial) : -1;
    if (descriptor < 0)
        return;
    bool written = dprintf(descriptor, "%s%c%s%c%s%c", key, 0, answer->output, 0, answer->errors, 0) > 0;
    if (close(descriptor) || !written || rename(partial, path))
        remove(partial);
}

struct captured answer_to(const struct words *question)
{
    uint64_t number = key_of(question);
    const char *key = format("%016" PRIx64, number), *path = cached(format("answers/%u", (unsigned)(number % SLOTS)));
    struct captured answer = {0};
    if (path && recall(path, key, &answer))
        return answer;
    answer = process_capture(question);
    if (path && !answer.status)
        keep(path, key, &answer);
    return answer;
}
