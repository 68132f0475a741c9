#include "marks.h"

#include <ctype.h>
#include <string.h>

static size_t before_spaces(const char *text, size_t offset)
{
    while (offset && isspace((unsigned char)text[offset - 1]))
        offset--;
    return offset;
}

/* Where `ns::V<T>::get` starts, given where `get` does. An attribute may always stand there. */
static size_t qualified_start(const char *text, size_t offset)
{
    for (size_t end; (end = before_spaces(text, offset)) >= 2 && !strncmp(text + end - 2, "::", 2);) {
        offset = end - 2;
        for (int depth = 0; offset && (depth || text[offset - 1] == '>'); offset--)
            depth += (text[offset - 1] == '>') - (text[offset - 1] == '<');
        while (offset && is_name_character(text[offset - 1]))
            offset--;
    }
    return offset;
}

struct insertion mark_of(const struct survey *survey, const struct function *function)
{
    const char *text = parsed_text(&survey->parsed, function->place.file, NULL), *at = text + function->place.offset;
    const char *name = starts_with(function->name, "operator") ? "operator" : function->name;
    if (!is_function(function->cursor) || function->start.offset > function->place.offset || !starts_with(at, name) ||
        is_name_character(at[strlen(name)]) || strchr(function->file, ';'))
        return (struct insertion){0};
    return (struct insertion){function->file, qualified_start(text, function->place.offset),
                              "__attribute__((__no_instrument_function__)) "};
}
