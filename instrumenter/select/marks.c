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
    size_t start = end = before_spaces(text, end);
    while (start && is_name_character(text[start - 1]))
        start--;
    if (start < end)
        *offset = start;
    return start < end;
}

static int scope_depth(CXCursor scope)
{
    int depth = 0;
    for (; !clang.Cursor_isNull(scope); scope = clang.getCursorSemanticParent(scope))
        depth += is_class(scope) || clang.getCursorKind(scope) == CXCursor_Namespace;
    return depth;
}

static bool is_named_before(const struct function *function, CXCursor scope, size_t offset)
{
    CXCursor parts[64];
    size_t count = cursor_children(function->cursor, parts, LENGTH(parts));
    for (size_t i = 0; i < count && i < LENGTH(parts); i++)
        if (cursor_place(parts[i]).offset < offset &&
            !strcmp(bare_name(clang.getCursorReferenced(parts[i])), bare_name(scope)))
            return true;
    return false;
}

/* An attribute may stand before `ns::V<T>::get`, but not inside it, nor after the braces of a type. */
static bool find_place(const char *text, const struct function *function, size_t *offset)
{
    CXCursor scope = clang.getCursorSemanticParent(function->cursor);
    int qualifiers = scope_depth(scope) - scope_depth(clang.getCursorLexicalParent(function->cursor));
    for (*offset = function->place.offset; qualifiers > 0 && pass_qualifier(text, offset); qualifiers--)
        scope = clang.getCursorSemanticParent(scope);
    /* The outer scopes may be left to a `using`, or be hidden by a macro or a comment. */
    if (qualifiers > 0 && (*offset == function->place.offset || is_named_before(function, scope, *offset)))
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
