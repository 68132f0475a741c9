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
    struct walk *walk = data;
    enum CXCursorKind kind = clang.getCursorKind(cursor);
    if (kind == CXCursor_CallExpr || kind == CXCursor_DeclRefExpr) {
        CXCursor definition = clang.getCursorDefinition(cursor);
        struct function *function = is_function(definition) ? function_at(walk->survey, definition) : NULL;
        if (function && function->is_template && !clang.isInvalidDeclaration(definition))
            add_symbols(walk, function, definition);
    }
    if (kind == CXCursor_TemplateRef)
        note_class_instance(walk->survey, cursor_name(cursor), parent, &walk->seen);
    return CXChildVisit_Recurse;
}

/* What lies outside of functions: initial values, aliases, bases and explicit instantiations. */
static enum CXChildVisitResult visit_declarations(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct walk *walk = data;
    if (is_function(cursor) || !parsed_is_users(&walk->survey->parsed, cursor_place(cursor).file))
        return CXChildVisit_Continue;
    if (is_class(cursor))
        note_class_instance(walk->survey, bare_name(cursor), cursor, &walk->seen);
    return visit_for_symbols(cursor, parent, data);
}

void survey_find_symbols(struct survey *survey)
{
    struct walk walk = {.survey = survey};
    for (size_t i = 0; i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i];
        if (is_function(function->cursor) && !clang.isInvalidDeclaration(function->cursor))
            add_symbols(&walk, function, function->cursor);
    }
    if (survey->parsed.dialect->cxx)
        clang.visitChildren(clang.getTranslationUnitCursor(survey->parsed.unit), visit_declarations, &walk);
}
