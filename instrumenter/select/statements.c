/* Loops and calls: whether they let a function be short. */
#include "survey.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHORT_BYTES = 512 };

static bool constant_of(CXCursor cursor, long long *value)
{
    CXEvalResult result = clang.Cursor_Evaluate(cursor);
    bool constant = result && clang.EvalResult_getKind(result) == CXEval_Int;
    if (constant)
        *value = clang.EvalResult_getAsLongLong(result);
    if (result)
        clang.EvalResult_dispose(result);
    return constant;
}

/* Loops */

/* libclang 14 does not tell operators apart, so this reads the first character after the left operand. */
static char operator_after(const struct survey *survey, CXCursor operand)
{
    struct place end = cursor_end(operand);
    if (!end.file)
        return '\0';
    const char *text = parsed_text(&survey->parsed, end.file, NULL) + end.offset;
    return text[strspn(text, " \t\r\n")];
}

static CXCursor without_conversions(CXCursor expression)
{
    for (CXCursor inner;
         clang.getCursorKind(expression) == CXCursor_UnexposedExpr && cursor_children(expression, &inner, 1) == 1;)
        expression = inner;
    return expression;
}

static CXCursor variable_in(CXCursor expression)
{
    return clang.getCursorReferenced(without_conversions(expression));
}

/* Reads `int i = 0` or `i = 0`. */
static bool starts_at_constant(CXCursor start, CXCursor variable, long long *value)
{
    CXCursor parts[2];
    size_t count = cursor_children(start, parts, LENGTH(parts));
    if (clang.getCursorKind(start) == CXCursor_DeclStmt)
        return count && clang.equalCursors(parts[0], variable) && constant_of(variable, value);
    return clang.getCursorKind(start) == CXCursor_BinaryOperator && count == 2 &&
           clang.equalCursors(variable_in(parts[0]), variable) && constant_of(parts[1], value);
}

/* Reads `for (i = 0; i < 8; i++)` and the like. */
static long long counted_iterations(const struct survey *survey, const CXCursor parts[3])
{
    CXCursor test[2], stepped;
    long long first, bound;
    if (clang.getCursorKind(parts[1]) != CXCursor_BinaryOperator || cursor_children(parts[1], test, 2) != 2 ||
        clang.getCursorKind(parts[2]) != CXCursor_UnaryOperator || !cursor_children(parts[2], &stepped, 1))
        return 0;
    CXCursor variable = variable_in(test[0]);
    if (clang.getCursorKind(variable) != CXCursor_VarDecl || !clang.equalCursors(variable_in(stepped), variable) ||
        !starts_at_constant(parts[0], variable, &first) || !constant_of(test[1], &bound))
        return 0;
    char comparison = operator_after(survey, test[0]);
    if ((comparison == '<' && first <= bound) || (comparison == '>' && first >= bound)) {
        unsigned long long distance =
            comparison == '<' ? (unsigned long long)bound - first : (unsigned long long)first - bound;
        return distance ? (long long)distance : 1;
    }
    return 0;
}

/* Of an array or a std::array; else 0 or less. */
static long long element_count(CXCursor expression)
{
    CXType type = clang.getCanonicalType(clang.getCursorType(expression));
    const char *spelling = text_of(clang.getTypeSpelling(type));
    char *end;
    if (!matches_any(spelling, "std::array<*,*> const?std::array<*,*>"))
        return clang.getArraySize(type);
    long long count = strtoll(strrchr(spelling, ',') + 1, &end, 10);
    return strcmp(end, ">") == 0 ? count : 0;
}

/* Reads `x.begin()`, through the conversions around it, and gives the size of x. */
static long long size_behind_begin(CXCursor argument)
{
    CXCursor member, object;
    argument = without_conversions(argument);
    if (clang.getCursorKind(argument) != CXCursor_CallExpr || !matches_any(cursor_name(argument), "begin cbegin") ||
        cursor_children(argument, &member, 1) != 1 || cursor_children(member, &object, 1) != 1)
        return 0;
    /* To copy or compare one element may be long in itself, if that is a row or a vector. */
    CXType type = clang.getCanonicalType(clang.getCursorType(object));
    return clang.isPODType(type) && clang.Type_getSizeOf(type) <= MOST_SHORT_BYTES ? element_count(object) : 0;
}

static long long algorithm_iterations(const struct survey *survey, CXCursor call)
{
    if (clang.Cursor_getNumArguments(call) < 2 || !is_algorithm(cursor_name(call)))
        return 0;
    CXCursor callee = clang.getCursorReferenced(call);
    if (!is_function(callee) || parsed_is_users(&survey->parsed, cursor_place(callee).file))
        return 0;
    return size_behind_begin(clang.Cursor_getArgument(call, 0));
}

unsigned loop_iterations(const struct survey *survey, CXCursor loop)
{
    CXCursor parts[4];
    size_t count = cursor_children(loop, parts, LENGTH(parts));
    long long iterations = 0, condition;
    enum CXCursorKind kind = clang.getCursorKind(loop);
    if (kind == CXCursor_ForStmt && count == 4)
        iterations = counted_iterations(survey, parts);
    else if (kind == CXCursor_CXXForRangeStmt && count == 3)
        iterations = element_count(parts[1]);
    else if (kind == CXCursor_CallExpr)
        iterations = algorithm_iterations(survey, loop);
    else if (kind == CXCursor_DoStmt && count == 2)
        iterations = constant_of(parts[1], &condition) && !condition;
    return iterations > 0 && iterations <= MOST_SHORT_ITERATIONS ? iterations : 0;
}

/* Calls */

static bool moves_few_bytes(CXCursor call, const char *name)
{
    long long size;
    return matches_any(name, "*memcpy *memmove *memset *memcmp") && clang.Cursor_getNumArguments(call) == 3 &&
           constant_of(clang.Cursor_getArgument(call, 2), &size) && size <= MOST_SHORT_BYTES;
}

/* The name that ends an expression such as `x.template get<0>`, of which libclang knows nothing yet. */
static const char *last_name_in(const struct survey *survey, CXCursor expression)
{
    struct place start = cursor_start(expression), end = cursor_end(expression);
    if (start.file != end.file)
        return "";
    const char *text = parsed_text(&survey->parsed, end.file, NULL);
    size_t last = end.offset;
    for (int depth = 0; last > start.offset && (depth || text[last - 1] == '>'); last--)
        depth += (text[last - 1] == '>') - (text[last - 1] == '<');
    size_t first = last;
    while (first > start.offset && is_name_character(text[first - 1]))
        first--;
    return format("%.*s", (int)(last - first), text + first);
}

/* The callee's name in a call that depends on a template's arguments; "" if unknown, NULL if it is not worth one. */
static const char *dependent_callee(const struct survey *survey, CXCursor call)
{
    CXCursor parts[2];
    size_t count = cursor_children(call, parts, LENGTH(parts));
    /* T(x), which converts or constructs. */
    if (!count || !clang.isExpression(clang.getCursorKind(parts[0])))
        return NULL;
    /* An operator stands after its first operand. Those without any overload do not even show as calls. */
    for (size_t i = 0; i < count && i < LENGTH(parts); i++) {
        CXCursor overloads;
        if (cursor_children(parts[i], &overloads, 1) && clang.getCursorKind(overloads) == CXCursor_OverloadedDeclRef &&
            starts_with(cursor_name(overloads), "operator"))
            return matches_any(cursor_name(overloads), "operator<< operator>>") ? "" : NULL;
    }
    CXCursor callee = clang.getCursorReferenced(parts[0]);
    enum CXCursorKind kind = clang.getCursorKind(callee);
    bool is_object = kind == CXCursor_ParmDecl || kind == CXCursor_VarDecl || kind == CXCursor_FieldDecl;
    return is_object ? "" : last_name_in(survey, parts[0]);
}

void note_call(const struct survey *survey, struct function *function, CXCursor call, unsigned repeats)
{
    if (function->why_kept)
        return;
    CXCursor callee = clang.getCursorReferenced(call);
    if (!is_function(callee)) {
        const char *name = dependent_callee(survey, call);
        if (name && *name)
            APPEND(&function->calls, (struct call){.name = name, .repeats = repeats});
        else if (name)
            function->why_kept = "it makes a call whose target is not known";
        return;
    }
    const char *name = bare_name(callee), *file = text_of(clang.getFileName(cursor_place(callee).file));
    CXCursor definition = clang.getCursorDefinition(callee);
    if (clang.Cursor_isDynamicCall(call)) {
        function->why_kept = format("it calls the virtual %s", name);
    } else if (dialect_is_system_file(survey->parsed.dialect, file) || starts_with(name, "__")) {
        if (!is_helper(name, file) && !moves_few_bytes(call, name))
            function->why_kept = format("it calls %s", name);
    } else if (clang.CXXMethod_isDefaulted(callee)) {
        return;
    } else if (!clang.Cursor_isNull(definition)) {
        APPEND(&function->calls, (struct call){name, cursor_place(definition), repeats});
    } else {
        APPEND(&function->calls, (struct call){.name = name, .definition = cursor_place(callee), .repeats = repeats});
    }
}
