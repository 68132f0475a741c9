/* Templates that take a number, such as a vector's length: only their instances tell how long their loops are. */
#include "survey.h"

#include <stdlib.h>
#include <string.h>

static enum CXChildVisitResult find_number(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    *(bool *)data |= clang.getCursorKind(cursor) == CXCursor_NonTypeTemplateParameter && *cursor_name(cursor);
    return CXChildVisit_Continue;
}

static bool looks_long(const struct function *function)
{
    for (size_t i = 0; i < function->calls.count; i++)
        if (is_algorithm(function->calls.items[i].name))
            return true;
    return function->why_kept;
}

static bool may_be_short_in_instances(const struct function *function)
{
    bool takes_number = false;
    if (!function->is_template || !looks_long(function) || function->is_kept_anyway || !is_function(function->cursor))
        return false;
    clang.visitChildren(function->cursor, find_number, &takes_number);
    if (clang.getCursorKind(function->cursor) != CXCursor_FunctionDecl) {
        CXCursor scope = clang.getCursorSemanticParent(function->cursor);
        enum CXCursorKind kind = clang.getCursorKind(scope);
        if (kind == CXCursor_ClassTemplate || kind == CXCursor_ClassTemplatePartialSpecialization)
            clang.visitChildren(scope, find_number, &takes_number);
    }
    return takes_number;
}

bool survey_needs_instances(const struct survey *survey)
{
    for (size_t i = 0; i < survey->functions.count; i++)
        if (may_be_short_in_instances(survey->functions.items[i]))
            return true;
    return false;
}

/* Whether a number among the arguments of `name`, anywhere in the spelling of a type, is too large for a short loop. */
static bool has_large_argument(const char *type, const char *name)
{
    const char *opening = format("%s<", name);
    while ((type = strstr(type, opening))) {
        type += strlen(opening);
        for (int depth = 1; *type && depth; type++) {
            if (!is_name_character(type[-1]) && strtoll(type, NULL, 10) > MOST_SHORT_ITERATIONS)
                return true;
            depth += (*type == '<') - (*type == '>');
        }
    }
    return false;
}

/* As by std::make_unique, by std::for_each, or through a base class. */
static bool may_be_called_unseen(const struct function *member)
{
    return clang.getCursorKind(member->cursor) == CXCursor_Constructor || starts_with(member->name, "operator") ||
           clang.CXXMethod_isVirtual(member->cursor);
}

void note_class_instance(struct survey *survey, const char *name, CXCursor user, struct word_set *seen)
{
    bool is_explicit = is_class(user);
    const char *type = text_of(clang.getTypeSpelling(clang.getCanonicalType(clang.getCursorType(user))));
    if (!has_large_argument(type, name) || !word_set_add(seen, format("%s %d", name, is_explicit)))
        return;
    for (size_t i = 0; i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i];
        if (is_function(function->cursor) && (is_explicit || may_be_called_unseen(function)))
            function->is_kept_anyway |= !strcmp(bare_name(clang.getCursorSemanticParent(function->cursor)), name);
    }
}

void survey_read_instances(struct survey *survey)
{
    for (size_t i = 0; i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i], findings = {.iterations = 1};
        if (!function->instances.count || !may_be_short_in_instances(function))
            continue;
        for (size_t k = 0; k < function->instances.count && !findings.why_kept; k++)
            survey_read_instance(survey, &findings, function->instances.items[k]);
        if (findings.why_kept)
            continue;
        function->why_kept = NULL;
        function->has_work = false;
        function->iterations = findings.iterations;
        function->calls = findings.calls;
    }
}
