#include "marks.h"

#include <ctype.h>
#include <string.h>

static size_t before_spaces(const char *text, size_t offset)
{
    while (offset && isspace((unsigned char)text[offset - 1]))
        offset--;
    return offset;
}

static bool follows_colons(const char *text, size_t offset)
{
    size_t end = before_spaces(text, offset);
    return end >= 2 && !strncmp(text + end - 2, "::", 2);
}

/* Moves back over `ns::` or `V<T>::`. False at anything else, such as a comment, a macro's call or an expression. */
static bool pass_qualifier(const char *text, size_t *offset)
{
    if (!follows_colons(text, *offset))
        return false;
    size_t end = before_spaces(text, before_spaces(text, *offset) - 2);
    for (int depth = 0; end && (depth || text[end - 1] == '>'); end--) {
        if (strchr("();", text[end - 1]))
            return false;
        depth += (text[end - 1] == '>') - (text[end - 1] == '<');
    }
    *offset = end = before_spaces(text, end);
    while (*offset && is_name_character(text[*offset - 1]))
        --*offset;
    return *offset < end;
}

static int scope_depth(CXCursor scope)
{
    int depth = 0;
    for (; !clang.Cursor_isNull(scope); scope = clang.getCursorSemanticParent(scope))
        depth += is_class(scope) || clang.getCursorKind(scope) == CXCursor_Namespace;
    return depth;
}

/* An attribute may stand before `ns::V<T>::get`, but not inside it, nor after the braces of a type. */
static bool find_place(const char *text, const struct function *function, size_t *offset)
{
    int qualifiers = scope_depth(clang.getCursorSemanticParent(function->cursor)) -
                     scope_depth(clang.getCursorLexicalParent(function->cursor));
    for (*offset = function->place.offset; qualifiers > 0; qualifiers--)
        if (!pass_qualifier(text, offset))
            return false;
    return *offset >= function->start.offset && !follows_colons(text, *offset) &&
           !memchr(text + function->start.offset, '}', *offset - function->start.offset);
}

struct insertion mark_of(const struct survey *survey, const struct function *function)
{
    const char *text = parsed_text(&survey->parsed, function->place.file, NULL), *at = text + function->place.offset;
    const char *name = starts_with(function->name, "operator") ? "operator" : function->name;
    size_t offset;
    if (!is_function(function->cursor) || !starts_with(at, name) || is_name_character(at[strlen(name)]) ||
        strchr(function->file, ';') || !find_place(text, function, &offset))
        return (struct insertion){0};
    return (struct insertion){function->file, offset, "__attribute__((__no_instrument_function__)) "};
}
