/* The walk over the user's part of the tree. */
#include "survey.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct walk {
    struct survey *survey;
    struct function *function; /* NULL outside of any */
    unsigned repeats;          /* of the enclosing loops together */
    const char *callee;        /* of the last call, until its name has been passed */
    bool in_algorithm;         /* among the arguments of one that runs over a small array */
    bool is_repeat;            /* of code whose functions have been listed */
    struct word_set *seen;     /* of the argument names */
};

/* Names */

bool is_function(CXCursor cursor)
{
    enum CXCursorKind kind = clang.getCursorKind(cursor);
    return kind == CXCursor_FunctionDecl || kind == CXCursor_FunctionTemplate || kind == CXCursor_CXXMethod ||
           kind == CXCursor_Constructor || kind == CXCursor_Destructor || kind == CXCursor_ConversionFunction;
}

bool is_class(CXCursor cursor)
{
    enum CXCursorKind kind = clang.getCursorKind(cursor);
    return kind == CXCursor_StructDecl || kind == CXCursor_ClassDecl || kind == CXCursor_UnionDecl ||
           kind == CXCursor_ClassTemplate || kind == CXCursor_ClassTemplatePartialSpecialization;
}

static bool has_template_arguments(CXCursor cursor)
{
    enum CXCursorKind kind = clang.getCursorKind(cursor);
    return kind == CXCursor_FunctionTemplate || kind == CXCursor_ClassTemplate ||
           !clang.Cursor_isNull(clang.getSpecializedCursorTemplate(cursor));
}

const char *bare_name(CXCursor cursor)
{
    const char *name = cursor_name(cursor);
    return starts_with(name, "operator") ? name : format("%.*s", (int)strcspn(name, "<"), name);
}

static const char *gcc_name(CXCursor cursor)
{
    CXCursor parent = clang.getCursorSemanticParent(cursor);
    while (clang.getCursorKind(parent) == CXCursor_UnexposedDecl || clang.getCursorKind(parent) == CXCursor_LinkageSpec)
        parent = clang.getCursorSemanticParent(parent);
    const char *scope = "";
    if (is_function(parent))
        scope = format("%s(<>)::", gcc_name(parent));
    else if (is_class(parent) || clang.getCursorKind(parent) == CXCursor_Namespace)
        scope = format("%s::", gcc_name(parent));

    const char *name = bare_name(cursor);
    if (clang.getCursorKind(cursor) == CXCursor_Namespace && !*name)
        name = "{anonymous}";
    else if (is_class(cursor) && (!*name || strchr(name, ' ')))
        name = "<>";
    /* GCC spells the type of a conversion in its own way. */
    bool typed = has_template_arguments(cursor) || clang.getCursorKind(cursor) == CXCursor_ConversionFunction;
    return format("%s%s%s", scope, name, typed ? "<>" : "");
}

const char *declaration_text(CXCursor cursor)
{
    CXPrintingPolicy policy = clang.getCursorPrintingPolicy(cursor);
    clang.PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, true);
    const char *text = text_of(clang.getCursorPrettyPrinted(cursor, policy));
    clang.PrintingPolicy_dispose(policy);
    return text;
}

/* Functions */

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data);

static bool has_openmp_directive(const struct survey *survey, const struct function *function)
{
    if (!macro_value(survey->parsed.dialect->macros, "_OPENMP") || function->start.file != function->end.file)
        return false;
    const char *text = parsed_text(&survey->parsed, function->start.file, NULL);
    for (size_t i = function->start.offset + 1; i + 3 < function->end.offset; i++)
        if (!strncasecmp(text + i, "omp", 3) && !isalnum((unsigned char)text[i - 1]) &&
            (text[i] == 'O' ? !isalpha((unsigned char)text[i + 3]) : isspace((unsigned char)text[i + 3])))
            return true;
    return false;
}

static void describe_function(struct function *function)
{
    CXCursor cursor = function->cursor;
    function->name = bare_name(cursor);
    function->gcc_name = gcc_name(cursor);
    function->is_inline = clang.Cursor_isFunctionInlined(cursor);
    function->is_static =
        strstr(function->gcc_name, "{anonymous}") ||
        (clang.getCursorKind(cursor) == CXCursor_FunctionDecl && clang.Cursor_getStorageClass(cursor) == CX_SC_Static);
    const char *declaration = clang.Cursor_hasAttrs(cursor) || clang.getCursorKind(cursor) == CXCursor_FunctionTemplate
                                  ? declaration_text(cursor)
                                  : "";
    function->always_inline = strstr(declaration, "always_inline");
    if (strstr(declaration, "noinline"))
        function->why_kept = "it is never inlined";
}

static void add_function(const struct walk *walk, CXCursor cursor)
{
    struct function *function = malloc(sizeof *function);
    require_memory(function);
    APPEND(&walk->survey->functions, function);
    *function = (struct function){.cursor = cursor,
                                  .place = cursor_place(cursor),
                                  .start = cursor_start(cursor),
                                  .end = cursor_end(cursor),
                                  .iterations = 1};
    function->file = text_of(clang.getFileName(function->place.file));
    if (is_function(cursor)) {
        describe_function(function);
    } else {
        function->name = "<lambda>";
        function->gcc_name = format("%s(<>)::<lambda(<>)>::operator()", walk->function ? walk->function->gcc_name : "");
        function->is_inline = true;
    }
    function->is_template = strstr(function->gcc_name, "<>");
    if (has_openmp_directive(walk->survey, function)) {
        function->has_work = true;
        function->why_kept = "it has an OpenMP directive";
    }
    function->is_kept_anyway = function->why_kept;
    clang.visitChildren(cursor, visit,
                        &(struct walk){.survey = walk->survey, .function = function, .repeats = 1, .seen = walk->seen});
}

static void visit_definition(const struct walk *walk, CXCursor cursor)
{
    struct walk again = *walk;
    again.is_repeat = true;
    again.in_algorithm = false;
    if (!walk->is_repeat)
        add_function(walk, cursor);
    if (walk->in_algorithm)
        clang.visitChildren(cursor, visit, &again);
    /* Its name is part of the inner function's, and of any template's that takes the inner one. */
    else if (walk->function)
        walk->function->why_kept = "it defines a function of its own";
}

static void visit_loop(const struct walk *walk, CXCursor loop)
{
    struct walk inside = *walk;
    inside.repeats *= loop_iterations(walk->survey, loop);
    inside.in_algorithm = clang.getCursorKind(loop) == CXCursor_CallExpr;
    if (!inside.repeats || inside.repeats > MOST_SHORT_ITERATIONS) {
        walk->function->has_work |= clang.getCursorKind(loop) != CXCursor_GotoStmt;
        walk->function->why_kept = clang.getCursorKind(loop) == CXCursor_GotoStmt ? "it has a goto" : "it has a loop";
        inside.repeats = 1;
    }
    if (inside.repeats > walk->function->iterations)
        walk->function->iterations = inside.repeats;
    clang.visitChildren(loop, visit, &inside);
}

static void note_argument_name(const struct walk *walk, const char *name)
{
    if (walk->survey->parsed.dialect->cxx && word_set_add(walk->seen, name))
        words_push(&walk->survey->argument_names, name);
}

static void note_reference(struct walk *walk, CXCursor cursor)
{
    CXCursor target = clang.getCursorReferenced(cursor);
    if (clang.getCursorKind(target) == CXCursor_EnumConstantDecl)
        note_argument_name(walk, cursor_name(target));
    if (!is_function(target) || starts_with(cursor_name(target), "operator"))
        return;
    if (walk->survey->parsed.dialect->cxx && (!walk->callee || strcmp(walk->callee, cursor_name(target)) != 0))
        words_push_once(&walk->survey->addressed_functions, gcc_name(target));
    walk->callee = NULL;
}

/* A parameter without a name, such as that of an enable_if, only ever has its default. */
static bool may_take_function(CXCursor parameter)
{
    enum CXTypeKind kind = clang.getCanonicalType(clang.getCursorType(parameter)).kind;
    return *cursor_name(parameter) && kind != CXType_Enum && (kind < CXType_Bool || kind > CXType_Int128);
}

static void note_declaration(const struct walk *walk, CXCursor cursor)
{
    static const char ifunc[] = "ifunc(\"";
    const char *resolver = clang.Cursor_hasAttrs(cursor) ? strstr(declaration_text(cursor), ifunc) : NULL;
    if (resolver)
        words_push(&walk->survey->resolvers, words_split(resolver + strlen(ifunc), "\"").items[0]);
    if (!walk->survey->parsed.dialect->cxx && !walk->function &&
        (clang.Cursor_getStorageClass(cursor) == CX_SC_Extern || !strstr(declaration_text(cursor), "inline ")))
        words_push(&walk->survey->external_names, cursor_name(cursor));
}

static void visit_statement(struct walk *walk, CXCursor cursor)
{
    switch (clang.getCursorKind(cursor)) {
    case CXCursor_CallExpr:
        note_call(walk->survey, walk->function, cursor, walk->repeats);
        walk->callee = cursor_name(cursor);
        break;
    case CXCursor_CXXNewExpr:
    case CXCursor_CXXDeleteExpr:
        walk->function->why_kept = "it uses new or delete";
        break;
    case CXCursor_IndirectGotoStmt:
        walk->function->why_kept = "it has a goto";
        break;
    default:
        break;
    }
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct walk *walk = data;
    if (!walk->function && !parsed_is_users(&walk->survey->parsed, cursor_place(cursor).file))
        return CXChildVisit_Continue;
    if (is_function(cursor)) {
        clang.isCursorDefinition(cursor) ? visit_definition(walk, cursor) : note_declaration(walk, cursor);
        return CXChildVisit_Continue;
    }
    if (is_class(cursor) && clang.isCursorDefinition(cursor) && walk->survey->parsed.dialect->cxx) {
        words_push(&walk->survey->classes, gcc_name(cursor));
        note_argument_name(walk, gcc_name(cursor));
    }
    switch (clang.getCursorKind(cursor)) {
    case CXCursor_LambdaExpr:
        visit_definition(walk, cursor);
        return CXChildVisit_Continue;
    case CXCursor_CallExpr:
        if (walk->function && loop_iterations(walk->survey, cursor)) {
            visit_loop(walk, cursor);
            return CXChildVisit_Continue;
        }
        if (walk->function)
            visit_statement(walk, cursor);
        break;
    case CXCursor_ForStmt:
    case CXCursor_CXXForRangeStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
    case CXCursor_GotoStmt:
        if (walk->function)
            visit_loop(walk, cursor);
        return CXChildVisit_Continue;
    case CXCursor_CXXThrowExpr:
        return CXChildVisit_Continue;
    case CXCursor_TypeRef:
        note_argument_name(walk, text_of(clang.getTypeSpelling(clang.getCanonicalType(clang.getCursorType(cursor)))));
        break;
    case CXCursor_TemplateRef:
        note_argument_name(walk, gcc_name(clang.getCursorReferenced(cursor)));
        break;
    case CXCursor_NonTypeTemplateParameter:
        walk->survey->templates_take_functions |= may_take_function(cursor);
        break;
    case CXCursor_DeclRefExpr:
        note_reference(walk, cursor);
        break;
    default:
        if (walk->function)
            visit_statement(walk, cursor);
    }
    return CXChildVisit_Recurse;
}

static int by_name(const void *one, const void *other)
{
    const struct function *a = *(struct function *const *)one, *b = *(struct function *const *)other;
    int order = strcmp(a->name, b->name);
    return order ? order : (int)a->place.offset - (int)b->place.offset;
}

void survey_find_functions(struct survey *survey)
{
    struct word_set seen = {0};
    clang.visitChildren(clang.getTranslationUnitCursor(survey->parsed.unit), visit,
                        &(struct walk){.survey = survey, .seen = &seen});
    if (survey->functions.count)
        qsort(survey->functions.items, survey->functions.count, sizeof *survey->functions.items, by_name);
}

void survey_read_instance(struct survey *survey, struct function *findings, CXCursor instance)
{
    struct word_set seen = {0};
    clang.visitChildren(
        instance, visit,
        &(struct walk){.survey = survey, .function = findings, .repeats = 1, .is_repeat = true, .seen = &seen});
}

size_t survey_first_named(const struct survey *survey, const char *name)
{
    size_t low = 0, high = survey->functions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(survey->functions.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
