#include "overlay.h"

#include "files.h"
#include "messages.h"
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct entry {
    struct insertion insertion;
    const char *copy_name; /* the same for all names of one file */
    size_t number;
};

static ARRAY(struct entry) entries;
static const char *directory; /* of the last copies */

void overlay_insert(struct insertion insertion)
{
    struct stat status;
    if (stat(insertion.file, &status))
        stop(EXIT_FAILURE, "cannot read %s: %s", insertion.file, strerror(errno));
    const char *copy_name = format(COPY_NAME, (uint64_t)status.st_dev, (uint64_t)status.st_ino);
    struct entry entry = {insertion, copy_name, entries.count};
    APPEND(&entries, entry);
}

const char *overlay_obstacle(const struct build *build)
{
    if (build->compiler.family == FAMILY_CLANG)
        return NULL;
    if (build->compiler.family != FAMILY_GCC)
        return format("%s is not GCC or Clang", build->compiler.name);
    if (arguments_have(&build->arguments, "-wrapper"))
        return "the command has a -wrapper of its own";
    return strpbrk(scratch_parent(), " ,:") ? "the path in TMPDIR has a space, a comma or a colon" : NULL;
}

static int by_place(const void *one, const void *other)
{
    const struct entry *a = one, *b = other;
    int order = strcmp(a->copy_name, b->copy_name);
    if (order)
        return order;
    if (a->insertion.offset != b->insertion.offset)
        return a->insertion.offset < b->insertion.offset ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static bool is_repeat(const struct entry *first, const struct entry *entry)
{
    for (const struct entry *earlier = entry;
         earlier > first && (--earlier)->insertion.offset == entry->insertion.offset;)
        if (!strcmp(earlier->insertion.text, entry->insertion.text))
            return true;
    return false;
}

/* The entries are those of one file, in order. */
static const char *write_copy(const struct entry *first, const struct entry *end)
{
    size_t size, copied = 0, length;
    struct stat status;
    char *text = read_file(first->insertion.file, &size), *copy = NULL;
    if (!text || stat(first->insertion.file, &status) || end[-1].insertion.offset > size)
        stop(EXIT_FAILURE, "%s changed while it was being compiled", first->insertion.file);
    FILE *stream = open_memstream(&copy, &length);
    require_memory(stream);
    for (const struct entry *entry = first; entry < end; entry++) {
        if (is_repeat(first, entry))
            continue;
        fwrite(text + copied, 1, entry->insertion.offset - copied, stream);
        fputs(entry->insertion.text, stream);
        copied = entry->insertion.offset;
    }
    fwrite(text + copied, 1, size - copied, stream);
    require_memory(!fclose(stream));
    const char *path = format("%s/%s", directory, first->copy_name);
    write_file(path, copy, length);
    /* __TIMESTAMP__ and #pragma once look at the time. */
    utimensat(AT_FDCWD, path, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
    free(copy);
    free(text);
    return path;
}

static const char *preloading_wrapper(void)
{
    const char *link = format("%s/" PRELOAD_FILE, directory), *others = getenv("LD_PRELOAD");
    if (symlink(our_file(PRELOAD_FILE), link))
        stop(EXIT_FAILURE, "cannot make %s: %s", link, strerror(errno));
    return format("env,LD_PRELOAD=%s%s%s", link, others ? ":" : "", others ? others : "");
}

struct words overlay_take_options(const struct build *build)
{
    struct words options = {0};
    if (!entries.count)
        return options;
    directory = path_directory(scratch_path(PRELOAD_FILE));
    qsort(entries.items, entries.count, sizeof *entries.items, by_place);
    const struct entry *end = entries.items + entries.count;
    for (const struct entry *first = entries.items, *last = first; first < end; first = last) {
        while (last < end && !strcmp(last->copy_name, first->copy_name))
            last++;
        const char *copy = write_copy(first, last);
        if (build->compiler.family == FAMILY_CLANG)
            WORDS_ADD(&options, "-Xclang", "-remap-file", "-Xclang", format("%s;%s", first->insertion.file, copy));
    }
    if (build->compiler.family == FAMILY_GCC)
        WORDS_ADD(&options, "-wrapper", preloading_wrapper());
    entries.count = 0;
    return options;
}

bool overlay_was_shown(const struct build *build)
{
    return build->compiler.family == FAMILY_CLANG || file_exists(format("%s/" LOADED_MARK, directory));
}
