#include "clang_options.h"

#include "messages.h"
#include "overlay.h"

#include <ctype.h>
#include <string.h>

/* Each costs an option for every template that takes a lambda. */
enum { MOST_NUMBERED_LAMBDAS = 64 };

static bool must_not_be_inlined(const struct function *function)
{
    if (function->verdict != KEPT || function->always_inline || !strcmp(function->gcc_name, "main"))
        return false;
    return function->has_work || (!function->is_inline && !function->is_template && !function->doubtful);
}

static bool needs_attribute(const struct function *function, bool after_inlining)
{
    return function->verdict == FILTERED || function->verdict == RESOLVER ||
           (function->verdict == INLINE_ONLY && !after_inlining);
}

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
        while (offset && (isalnum((unsigned char)text[offset - 1]) || text[offset - 1] == '_'))
            offset--;
    }
    return offset;
}

/* Whether the name stands in the file, and does not come out of a macro. */
static bool can_take_attribute(const struct survey *survey, const struct function *function)
{
    const char *text = parsed_text(&survey->parsed, function->place.file, NULL);
    const char *name = starts_with(function->name, "operator") ? "operator" : function->name;
    return is_function(function->cursor) && function->start.offset <= function->place.offset &&
           starts_with(text + function->place.offset, name) && !strchr(function->file, ';');
}

static void add_attribute(const struct survey *survey, const struct function *function)
{
    size_t offset = qualified_start(parsed_text(&survey->parsed, function->place.file, NULL), function->place.offset);
    overlay_insert((struct insertion){function->file, offset, "__attribute__((__no_instrument_function__)) "});
}

/* Clang numbers the lambdas in symbols as it comes to them, while libclang calls the first of each symbol $_0. */
static void forbid_inlining(struct words *options, const char *symbol, unsigned lambdas)
{
    static const char first[] = "3$_0";
    const char *lambda = strstr(symbol, first);
    WORDS_ADD(options, "-mllvm", format("-force-attribute=%s:noinline", symbol));
    for (unsigned number = 1; lambda && number < lambdas && number < MOST_NUMBERED_LAMBDAS; number++) {
        const char *name = format("$_%u", number);
        WORDS_ADD(options, "-mllvm",
                  format("-force-attribute=%.*s%zu%s%s:noinline", (int)(lambda - symbol), symbol, strlen(name), name,
                         lambda + strlen(first)));
    }
}

void clang_add_options(struct words *options, const struct survey *survey, bool after_inlining)
{
    unsigned lambdas = 0;
    for (size_t i = 0; i < survey->functions.count; i++)
        lambdas += !is_function(survey->functions.items[i]->cursor);
    for (size_t i = 0; i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i];
        if (after_inlining && must_not_be_inlined(function)) {
            for (size_t j = 0; j < function->symbols.count; j++)
                forbid_inlining(options, function->symbols.items[j], lambdas);
        } else if (!needs_attribute(function, after_inlining)) {
            if (function->verdict != KEPT)
                explain("left out %s where Clang inlines it: %s", function_label(function),
                        verdict_text(function->verdict));
        } else if (can_take_attribute(survey, function)) {
            explain("left out %s: %s", function_label(function), verdict_text(function->verdict));
            add_attribute(survey, function);
        } else if (is_function(function->cursor)) {
            tell_on_success("%s keeps its hooks, as a macro defines it. INSTR_FILTERING_FILE can leave it out",
                            function_label(function));
        }
    }
}
