#include "loop.h"

#include "files.h"
#include "messages.h"

#include <ctype.h>
#include <string.h>

void loop_insert(struct loop *loop, size_t offset, const char *text)
{
    APPEND(&loop->insertions, (struct insertion){loop->file, offset, text});
}

void loop_explain_left_alone(const struct loop *loop, const char *reason)
{
    explain("left the loop at %s:%u alone: %s", loop->shown_file, loop->line, reason);
}

const char *loop_region_file(const struct loop *loop)
{
    return format("%s/%s", path_resolved(path_directory(loop->shown_file)), path_name(loop->shown_file));
}

const char *padding_to(const char *text, size_t offset)
{
    size_t start = offset;
    while (start && text[start - 1] != '\n')
        start--;
    char *padding = format("%*s", (int)(offset - start), "");
    for (size_t i = start; i < offset; i++)
        if (text[i] == '\t')
            padding[i - start] = '\t';
    return padding;
}

const char *escaped(const char *text, const char *plain, const char *pattern)
{
    char *result = NULL;
    size_t size;
    FILE *stream = open_memstream(&result, &size);
    require_memory(stream);
    for (const unsigned char *next = (const unsigned char *)text; *next; next++)
        fprintf(stream, isalnum(*next) || strchr(plain, *next) ? "%c" : pattern, *next);
    require_memory(!fclose(stream));
    return result;
}
