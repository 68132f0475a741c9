#include "clang_options.h"

#include "marks.h"
#include "messages.h"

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
        } else if (mark_of(survey, function).file) {
            explain("left out %s: %s", function_label(function), verdict_text(function->verdict));
            overlay_insert(mark_of(survey, function));
        } else if (is_function(function->cursor)) {
            tell_on_success("%s keeps its hooks, as a macro or an unusual declaration defines it. INSTR_FILTERING_FILE "
                            "can leave it out",
                            function_label(function));
        }
    }
}
