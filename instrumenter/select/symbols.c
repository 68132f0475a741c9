/* The symbols of a survey's functions. The tree does not list a template's instances, so they are found from the calls
 * to them. */
#include "survey.h"

#include <string.h>

struct walk {
    struct survey *survey;
    struct word_set seen;
};

static struct function *function_at(const struct survey *survey, CXCursor definition)
{
    const char *name = bare_name(definition);
    struct place place = cursor_place(definition);
    for (size_t i = survey_first_named(survey, name); i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i];
        if (strcmp(function->name, name) != 0)
            break;
        if (function->place.file == place.file && function->place.offset == place.offset)
            return function;
    }
    return NULL;
}

static enum CXChildVisitResult visit_for_symbols(CXCursor cursor, CXCursor parent, CXClientData data);

static void add_symbols(struct walk *walk, struct function *function, CXCursor definition)
{
    const char *symbol = text_of(clang.Cursor_getMangling(definition));
    if (!*symbol || !word_set_add(&walk->seen, symbol))
        return;
    words_push(&function->symbols, symbol);
    if (!clang.equalCursors(definition, function->cursor))
        APPEND(&function->instances, definition);
    enum CXCursorKind kind = clang.getCursorKind(definition);
    CXStringSet *variants =
        kind == CXCursor_Constructor || kind == CXCursor_Destructor ? clang.Cursor_getCXXManglings(definition) : NULL;
    for (unsigned i = 0; variants && i < variants->Count; i++)
        words_push_once(&function->symbols, format("%s", clang.getCString(variants->Strings[i])));
    if (variants)
        clang.disposeStringSet(variants);
    if (walk->survey->parsed.dialect->cxx)
        clang.visitChildren(definition, visit_for_symbols, walk);
}

static enum CXChildVisitResult visit_for_symbols(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct walk *walk = data;
    enum CXCursorKind kind = clang.getCursorKind(cursor);
    if (kind == CXCursor_CallExpr || kind == CXCursor_DeclRefExpr) {
        CXCursor definition = clang.getCursorDefinition(cursor);
        struct function *function = is_function(definition) ? function_at(walk->survey, definition) : NULL;
        if (function && function->is_template && !clang.isInvalidDeclaration(definition))
            add_symbols(walk, function, definition);
    }
    return CXChildVisit_Recurse;
}

void survey_find_symbols(struct survey *survey)
{
    struct walk walk = {.survey = survey};
    for (size_t i = 0; i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i];
        if (is_function(function->cursor) && !clang.isInvalidDeclaration(function->cursor))
            add_symbols(&walk, function, function->cursor);
    }
}
