/* Loops that GCC may see and libclang not: under a condition on the compiler's make, or on a macro that such a
 * condition sets. */
#include "survey.h"

#include "files.h"

#include <string.h>

struct scan {
    struct survey *survey;
    struct word_set macros; /* the user's, whose values may depend on the compiler */
    bool macros_complete;
};

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_name_character(text[length]))
        length++;
    return length;
}

/* Past the lines that a backslash joins to this one. */
static const char *next_line(const char *line)
{
    for (const char *end = line; (end = strchr(end, '\n')); end++) {
        const char *last = end - (end > line && end[-1] == '\r');
        if (last == line || last[-1] != '\\')
            return end + 1;
    }
    return line + strlen(line);
}

static bool depends_on_compiler(const struct scan *scan, const char *text, const char *end)
{
    for (size_t length; text < end; text += length ? length : 1) {
        if (!(length = name_length(text)))
            continue;
        const char *name = format("%.*s", (int)length, text);
        if ((*name == '_' && matches_any(name, "__clang* __GNU[CG]* __llvm* __has_*")) ||
            word_set_has(&scan->macros, name))
            return true;
    }
    return false;
}

static const char *after_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Whether a body, a qualifier or an initialiser follows the parentheses that start at `text`, as none does a call. */
static bool ends_like_definition(const char *text)
{
    int depth = 0;
    do
        depth += (*text == '(') - (*text == ')');
    while (*++text && depth && *text != ';');
    text = after_spaces(text);
    return !depth && *text && (is_name_character(*text) || strchr("{:&[/#", *text) || starts_with(text, "->"));
}

/* A loop outside the known functions is in one that libclang did not see. */
static void doubt_loops(struct survey *survey, CXFile file, const char *text, size_t first, size_t last)
{
    struct words defined = {0};
    bool all_in_functions = true;
    for (size_t at = first, length; at < last; at += length ? length : 1) {
        length = name_length(text + at);
        const char *next = length ? after_spaces(text + at + length) : NULL;
        if (!next || *next != '(')
            continue;
        const char *name = format("%.*s", (int)length, text + at);
        if (matches_any(name, "for while"))
            all_in_functions &= doubt_functions_at(survey, file, at);
        else if (!matches_any(name, "if switch defined") && ends_like_definition(next))
            words_push(&defined, name);
    }
    if (!all_in_functions)
        words_extend(&survey->unseen_names, &defined);
}

/* A header beside `includer`, if libclang passed over it. */
static void doubt_include(struct survey *survey, CXFile includer, const char *quoted)
{
    const char *path = format("%s/%.*s", path_directory(text_of(clang.getFileName(includer))),
                              (int)strcspn(quoted + 1, "\">\n"), quoted + 1);
    if (!file_exists(path) || *parsed_text(&survey->parsed, clang.getFile(survey->parsed.unit, path), NULL))
        return;
    size_t size;
    const char *text = read_file(path, &size);
    if (text)
        doubt_loops(survey, NULL, text, 0, size);
}

static void scan_file(CXFile file, CXSourceLocation *stack, unsigned depth_of_inclusion, CXClientData data)
{
    (void)stack, (void)depth_of_inclusion;
    struct scan *scan = data;
    if (!parsed_is_users(&scan->survey->parsed, file))
        return;
    const char *text = parsed_text(&scan->survey->parsed, file, NULL), *opened = text;
    int depth = 0; /* of conditionals, from the outermost that depends on the compiler */
    for (const char *line = text, *end; *line; line = end) {
        end = next_line(line);
        if (*after_blanks(line) != '#')
            continue;
        const char *directive = after_blanks(after_blanks(line) + 1);
        const char *operand = after_blanks(directive + name_length(directive));
        if (starts_with(directive, "define") || starts_with(directive, "undef")) {
            if (!scan->macros_complete && (depth || depends_on_compiler(scan, operand, end)))
                word_set_add(&scan->macros, format("%.*s", (int)name_length(operand), operand));
        } else if (depth) {
            depth += starts_with(directive, "if") - starts_with(directive, "endif");
            if (scan->macros_complete && starts_with(directive, "include") && *operand)
                doubt_include(scan->survey, file, operand);
            if (scan->macros_complete && !depth)
                doubt_loops(scan->survey, file, text, opened - text, line - text);
        } else if ((starts_with(directive, "if") || starts_with(directive, "elif")) &&
                   depends_on_compiler(scan, operand, end)) {
            opened = line;
            depth = 1;
        }
    }
}

void survey_doubt_conditionals(struct survey *survey)
{
    struct scan scan = {.survey = survey};
    /* A file may use what a later one defines. */
    while (!scan.macros_complete) {
        size_t known = scan.macros.count;
        clang.getInclusions(survey->parsed.unit, scan_file, &scan);
        scan.macros_complete = scan.macros.count == known;
    }
    clang.getInclusions(survey->parsed.unit, scan_file, &scan);
}
