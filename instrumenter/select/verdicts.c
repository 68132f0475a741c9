#include "survey.h"

#include "files.h"

#include <dlfcn.h>
#include <string.h>

static void judge_length(struct survey *survey, struct function *function);

/* Without a definition, every function of that name must be short. */
static const char *why_call_is_long(struct survey *survey, struct function *caller, const struct call *call)
{
    bool found = false;
    for (size_t i = survey_first_named(survey, call->name); i < survey->functions.count; i++) {
        struct function *callee = survey->functions.items[i];
        if (strcmp(callee->name, call->name) != 0)
            break;
        if (call->definition.file
                ? callee->place.file != call->definition.file || callee->place.offset != call->definition.offset
                : callee == caller && is_helper(call->name, NULL))
            continue;
        found = true;
        judge_length(survey, callee);
        if (callee->progress == BEING_JUDGED)
            return format("it may recurse through %s", call->name);
        if (callee->why_kept || call->repeats * callee->iterations > MOST_SHORT_ITERATIONS)
            return format("it calls %s", call->name);
        if (call->repeats * callee->iterations > caller->iterations)
            caller->iterations = call->repeats * callee->iterations;
    }
    return found || is_helper(call->name, NULL) ? NULL : format("it calls %s", call->name);
}

static void judge_length(struct survey *survey, struct function *function)
{
    if (function->progress != UNSEEN)
        return;
    function->progress = BEING_JUDGED;
    for (size_t i = 0; i < function->calls.count && !function->why_kept; i++)
        function->why_kept = why_call_is_long(survey, function, &function->calls.items[i]);
    /* From here on, doubtful means that nothing else speaks against the function. */
    function->doubtful = !function->why_kept && (function->doubtful || survey->parsed.fatal ||
                                                 (survey->parsed.first_error && has_lost_code(survey, function)));
    if (function->doubtful)
        function->why_kept = "libclang may have misread it";
    function->progress = JUDGED;
}

/* In C99 that is an inline function without any extern declaration. In GNU's older C it is an extern inline one. */
static bool is_inline_only(const struct survey *survey, const struct function *function)
{
    if (survey->parsed.dialect->cxx || !function->is_inline || function->is_static)
        return false;
    const char *declaration = declaration_text(function->cursor);
    bool is_extern = clang.Cursor_getStorageClass(function->cursor) == CX_SC_Extern;
    if (macro_value(survey->parsed.dialect->macros, "__GNUC_GNU_INLINE__") || strstr(declaration, "gnu_inline"))
        return is_extern;
    return !is_extern && strstr(declaration, "inline ") && !words_contain(&survey->external_names, function->name);
}

/* As the runtime names it. libclang brings the C++ library along. */
static const char *demangled(const char *symbol)
{
    char *(*demangle)(const char *, char *, size_t *, int *) = dlsym(clang.handle, "__cxa_demangle");
    const char *name = demangle && starts_with(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
    return name ? name : symbol;
}

static bool is_filtered(const struct function *function, const struct filter *filter)
{
    const char *file = path_resolved(function->file);
    if (!function->symbols.count)
        return filter_excludes(filter, format("%s()", function->gcc_name), NULL, file);
    for (size_t i = 0; i < function->symbols.count; i++)
        if (!filter_excludes(filter, demangled(function->symbols.items[i]), function->symbols.items[i], file))
            return false;
    return true;
}

void survey_judge(struct survey *survey, bool leave_out_short, const struct filter *filter)
{
    for (size_t i = 0; i < survey->functions.count; i++) {
        struct function *function = survey->functions.items[i];
        judge_length(survey, function);
        if (is_inline_only(survey, function))
            function->verdict = INLINE_ONLY;
        else if (words_contain(&survey->resolvers, function->name))
            function->verdict = RESOLVER;
        else if (filter && is_filtered(function, filter))
            function->verdict = FILTERED;
        else if (leave_out_short && !function->why_kept &&
                 (function->is_inline || function->is_static || function->is_template))
            function->verdict = SHORT;
    }
}

const char *function_label(const struct function *function)
{
    const char *name = is_function(function->cursor) ? function->gcc_name : "a lambda";
    return format("%s (%s:%u)", name, function->file, function->place.line);
}

const char *verdict_text(enum verdict verdict)
{
    static const char *const texts[] = {
        [SHORT] = "it is short",
        [FILTERED] = "the filter excludes it",
        [INLINE_ONLY] = "it has only an inline definition",
        [RESOLVER] = "it resolves an ifunc",
    };
    return texts[verdict];
}
