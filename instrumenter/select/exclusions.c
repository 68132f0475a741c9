#include "exclusions.h"

#include "files.h"
#include "messages.h"

#include <stdlib.h>
#include <string.h>

/* GCC hands all its options on in one environment variable, which Linux limits to 128 KiB. */
enum { LONGEST_LIST = 64 * 1024 };

/* What GCC may print among a template's arguments although the user's code never names it. */
static const char implied_arguments[] =
    "const volatile unsigned signed long short int char float double bool true false void wchar_t __complex__ "
    "{anonymous}::<lambda(auto mutable <unnamed struct std::__cxx11::basic_string< std::char_traits< std::allocator< "
    "std::less< std::hash< std::equal_to< std::pair< std::default_delete< __gnu_cxx::__normal_iterator<";

const char *exclusion_entry(const char *gcc_name)
{
    const char *entry = gcc_name;
    for (const char *found = gcc_name; (found = strstr(found, "<>")) && found[2]; found += 2)
        entry = found + 1 + (found[2] == ')');
    if (!ends_with(entry, "<>"))
        return entry;
    /* Between an operator and its template's arguments there may be a space. */
    return format("%.*s", (int)strlen(entry) - (strstr(entry, "operator") ? 2 : 1), entry);
}

static void want(struct exclusions *exclusions, const char *gcc_name)
{
    APPEND(&exclusions->wanted, (struct exclusion){.entry = exclusion_entry(gcc_name), .verdict = SHORT});
}

/* GCC hooks what it writes itself, too. */
static void want_implicit_functions(struct exclusions *exclusions, const struct survey *survey)
{
    for (size_t i = 0; i < survey->classes.count; i++) {
        const char *class = survey->classes.items[i], *colon = strrchr(class, ':'), *name = colon ? colon + 1 : class;
        name = format("%.*s", (int)strcspn(name, "<"), name);
        if (!*name)
            continue;
        want(exclusions, format("%s::%s", class, name));
        want(exclusions, format("%s::~%s", class, name));
        want(exclusions, format("%s::operator=", class));
    }
    want(exclusions, "_GLOBAL__sub_");
    want(exclusions, "__static_initialization_and_destruction_");
}

/* Not in a header: GCC would take a changed one with #pragma once for another than that in a precompiled header. */
static bool may_mark(const struct exclusions *exclusions, const struct source *source, const struct function *function)
{
    return exclusions->may_mark && (function->verdict == SHORT || function->verdict == FILTERED) &&
           !matches_any(source->argument->word, "- /dev/*") && same_file(function->file, source->path);
}

void exclusions_from_survey(struct exclusions *exclusions, const struct survey *survey, const struct source *source,
                            bool leave_out_short)
{
    bool keeps_template = false;
    for (size_t i = 0; i < survey->functions.count; i++) {
        const struct function *function = survey->functions.items[i];
        if (function->verdict == KEPT) {
            words_push(&exclusions->kept_names, function->gcc_name);
            words_push_once(&exclusions->kept_files, function->file);
            keeps_template |= function->is_template;
            continue;
        }
        const char *file = function->file;
        while (starts_with(file, "./"))
            file += 2;
        bool whole_file_known = !survey->parsed.first_error && !survey->unseen_names.count;
        struct exclusion wanted = {.entry = exclusion_entry(function->gcc_name),
                                   .file = whole_file_known ? file : NULL,
                                   .label = function_label(function),
                                   .verdict = function->verdict};
        if (may_mark(exclusions, source, function))
            wanted.mark = mark_of(survey, function);
        APPEND(&exclusions->wanted, wanted);
    }
    for (size_t i = 0; i < survey->unseen_names.count; i++)
        words_push_once(&exclusions->unseen_names, format("%s<", survey->unseen_names.items[i]));
    if (keeps_template) {
        words_extend(&exclusions->kept_names, &survey->argument_names);
        if (survey->templates_take_functions)
            words_extend(&exclusions->kept_names, &survey->addressed_functions);
        words_push(&exclusions->kept_names, implied_arguments);
    }
    if (leave_out_short && survey->parsed.dialect->cxx && !survey->parsed.fatal)
        want_implicit_functions(exclusions, survey);
}

static const char *first_containing(const struct words *names, const char *entry)
{
    for (size_t i = 0; i < names->count; i++)
        if (strstr(names->items[i], entry))
            return names->items[i];
    return NULL;
}

/* A member's entry has its class, which the name of a function that libclang did not see lacks. */
static const char *kept_name_hit_by(const struct exclusions *exclusions, const char *entry)
{
    const char *hit = first_containing(&exclusions->kept_names, entry), *colon = strrchr(entry, ':');
    for (size_t i = 0; i < exclusions->unseen_names.count && !hit; i++) {
        const char *name = exclusions->unseen_names.items[i];
        if (colon ? starts_with(name, colon + 1) : strstr(name, entry) != NULL)
            hit = format("%.*s", (int)strlen(name) - 1, name);
    }
    return hit;
}

static void resolve(const struct exclusions *exclusions, const struct exclusion *wanted, struct words *functions,
                    struct words *files)
{
    const char *hit = kept_name_hit_by(exclusions, wanted->entry);
    if (!hit) {
        words_push(functions, wanted->entry);
    } else if (wanted->file && !first_containing(&exclusions->kept_files, wanted->file)) {
        words_push_once(files, wanted->file);
    } else if (wanted->mark.file) {
        overlay_insert(wanted->mark);
    } else if (wanted->verdict == INLINE_ONLY) {
        words_push(functions, wanted->entry);
        tell_on_success(
            "%s will not be measured: GCC cannot tell it from %s, which would not link with hooks. Make that "
            "function static",
            hit, wanted->label);
    } else if (wanted->verdict == RESOLVER) {
        words_push(functions, wanted->entry);
        tell_on_success("%s will not be measured: GCC cannot tell it from %s, which resolves an ifunc. Rename one", hit,
                        wanted->label);
    } else {
        if (wanted->verdict == FILTERED)
            tell_on_success(
                "%s keeps its hooks, as GCC cannot tell it from %.80s. INSTR_FILTERING_FILE can leave it out",
                wanted->label, hit);
        else if (wanted->label)
            explain("kept %s: GCC cannot tell it from %.80s", wanted->label, hit);
        return;
    }
    if (wanted->label)
        explain("left out %s: %s", wanted->label, verdict_text(wanted->verdict));
}

static void add_list(struct words *options, const char *option, struct words *entries)
{
    if (!entries->count)
        return;
    words_sort(entries);
    ARRAY(char) list = {0};
    size_t next = 0;
    for (const char *last = NULL; next < entries->count && list.count < LONGEST_LIST; next++) {
        if (last && starts_with(entries->items[next], last))
            continue;
        last = entries->items[next];
        for (const char *character = last; *character; character++) {
            if (*character == ',')
                APPEND(&list, '\\');
            APPEND(&list, *character);
        }
        APPEND(&list, ',');
    }
    words_push(options, format("%s=%.*s", option, (int)list.count - 1, list.items));
    if (next < entries->count)
        tell_on_success("%zu short functions keep their hooks, as GCC takes no longer list. The program may run slower",
                        entries->count - next);
}

/* A user's path may hold that of a system directory, as ~/usr/include/grid.c does. What is in the directory then
 * stands in for it. */
static void add_system_path(const struct exclusions *exclusions, const char *path, struct words *files)
{
    if (!first_containing(&exclusions->kept_files, path) && !first_containing(&exclusions->own_paths, path)) {
        words_push(files, path);
        return;
    }
    struct words inside =
        ends_with(path, "/") ? find_files(format("%.*s", (int)strlen(path) - 1, path), "*") : (struct words){0};
    for (size_t i = 0; i < inside.count; i++)
        add_system_path(exclusions, format(file_exists(inside.items[i]) ? "%s" : "%s/", inside.items[i]), files);
}

void exclusions_from_command(struct exclusions *exclusions, const struct build *build, const struct source *source)
{
    const struct dialect *dialect = dialect_of(build, source);
    for (size_t i = 0; i < dialect->system_directories.count; i++)
        words_push_once(&exclusions->system_directories, dialect->system_directories.items[i]);
    words_push(&exclusions->own_paths, source->argument->word);
    for (size_t i = 0; i < build->arguments.count; i++) {
        const struct argument *argument = &build->arguments.items[i];
        const char *directory = matches_any(argument->word, "-I* -iquote*") ? format("%s/", argument->value) : NULL;
        if (directory && !dialect_is_system_file(dialect, directory))
            words_push(&exclusions->own_paths, directory);
    }
}

void exclusions_add_options(struct words *options, struct exclusions *exclusions)
{
    struct words functions = {0}, files = {0};
    for (size_t i = 0; i < exclusions->wanted.count; i++)
        resolve(exclusions, &exclusions->wanted.items[i], &functions, &files);
    for (size_t i = 0; i < exclusions->system_directories.count; i++)
        add_system_path(exclusions, exclusions->system_directories.items[i], &files);
    add_list(options, "-finstrument-functions-exclude-file-list", &files);
    add_list(options, "-finstrument-functions-exclude-function-list", &functions);
}
