/* Templates that take a number, such as a vector's length: only their instances tell how long their loops are. */
#include "survey.h"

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
