/* Where libclang may not have seen what the compiler will, because of an error. */
#include "survey.h"

#include <ctype.h>
#include <string.h>

bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool is_loop_keyword(const char *word)
{
    return matches_any(word, "for while do goto");
}

/* The names in `text` that stand before a parenthesis. */
static struct words names_in(const char *text, size_t size)
{
    struct words names = {0};
    for (size_t first = 0, last; first < size; first = last + 1) {
        for (last = first; last < size && is_name_character(text[last]);)
            last++;
        if (last > first && text[last + strspn(text + last, " \t\r\n")] == '(')
            words_push(&names, format("%.*s", (int)(last - first), text + first));
    }
    return names;
}

bool doubt_functions_at(struct survey *survey, CXFile file, size_t offset)
{
    bool found = false;
    for (size_t i = 0; i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i];
        if (function->start.file == file && function->start.offset <= offset && function->end.offset >= offset)
            found = function->doubtful = true;
    }
    return found;
}

static bool is_seen(const struct survey *survey, const char *name)
{
    size_t index = survey_first_named(survey, name);
    return index < survey->functions.count && !strcmp(survey->functions.items[index]->name, name);
}

static void doubt_error(struct survey *survey, struct place error)
{
    if (!parsed_is_users(&survey->parsed, error.file))
        return;
    bool in_function = doubt_functions_at(survey, error.file, error.offset);
    /* The definition that starts here may be missing altogether, and its name be on the line before or after. */
    size_t size, first = error.offset, last = error.offset;
    const char *text = parsed_text(&survey->parsed, error.file, &size);
    for (int lines = 0; first && lines < 2;)
        lines += text[--first] == '\n';
    for (int lines = 0; last < size && lines < 2;)
        lines += text[last++] == '\n';
    struct words names = names_in(text + first, last - first);
    for (size_t i = 0; i < names.count; i++)
        if (!in_function || !is_seen(survey, names.items[i]))
            words_push(&survey->unseen_names, names.items[i]);
}

void survey_find_doubts(struct survey *survey)
{
    for (size_t i = 0; i < survey->parsed.errors.count; i++)
        doubt_error(survey, survey->parsed.errors.items[i]);
    if (!macro_value(survey->parsed.dialect->macros, "__clang__"))
        survey_doubt_conditionals(survey);
}

/* A token of a statement that was dropped belongs to the statement around it. One that libclang made nothing of
 * belongs to an expression without a kind. */
static bool is_lost(CXTranslationUnit unit, CXToken token, CXCursor owner)
{
    enum CXCursorKind kind = clang.getCursorKind(owner);
    if (clang.getTokenKind(token) == CXToken_Identifier)
        return kind == CXCursor_UnexposedExpr ||
               (clang.isStatement(kind) && kind != CXCursor_DeclStmt && kind != CXCursor_LabelStmt);
    return clang.getTokenKind(token) == CXToken_Keyword &&
           is_loop_keyword(text_of(clang.getTokenSpelling(unit, token))) && kind != CXCursor_ForStmt &&
           kind != CXCursor_CXXForRangeStmt && kind != CXCursor_DoStmt;
}

static enum CXChildVisitResult find_broken(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    bool *broken = data;
    *broken = clang.isInvalidDeclaration(cursor) || (clang.getCursorKind(cursor) == CXCursor_UnexposedExpr &&
                                                     clang.getCursorType(cursor).kind == CXType_Dependent);
    return *broken ? CXChildVisit_Break : CXChildVisit_Recurse;
}

bool has_lost_code(const struct survey *survey, const struct function *function)
{
    bool lost = clang.isInvalidDeclaration(function->cursor);
    if (!lost)
        clang.visitChildren(function->cursor, find_broken, &lost);

    CXTranslationUnit unit = survey->parsed.unit;
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang.tokenize(unit, clang.getCursorExtent(function->cursor), &tokens, &count);
    ARRAY(CXCursor) owners = {0};
    require_memory(ARRAY_RESERVE(&owners, count));
    clang.annotateTokens(unit, tokens, count, owners.items);
    for (unsigned i = 0; i < count && !lost; i++)
        lost = is_lost(unit, tokens[i], owners.items[i]);
    clang.disposeTokens(unit, tokens, count);
    return lost;
}
