#include "hooks.h"

#include "clang_options.h"
#include "exclusions.h"
#include "files.h"
#include "messages.h"

#include <stdlib.h>
#include <string.h>

static void report(const struct selection *selection, const struct source *source, const struct survey *survey)
{
    const char *name = source->argument->word, *error = survey->parsed.first_error;
    bool gcc = selection->build->compiler.family == FAMILY_GCC;
    size_t doubtful = 0;
    for (size_t i = 0; i < survey->functions.count && selection->leave_out_short; i++) {
        const struct function *function = survey->functions.items[i];
        if (function->verdict != KEPT || !(function->is_inline || function->is_static || function->is_template))
            continue;
        explain("kept %s: %s", function_label(function), function->why_kept);
        doubtful += function->doubtful;
    }
    if (survey->parsed.fatal && (selection->leave_out_short || selection->filter))
        tell_on_success("cannot select the functions of %s (%s). %s%s", name, error,
                        gcc ? "Even the shortest keep their hooks, so the program may run much slower"
                            : "Those that Clang inlines will be missing from the profile",
                        selection->filter ? ", and the filter may not apply" : "");
    else if (error && doubtful && gcc)
        tell_on_success("libclang %d misreads %s (%s). %zu function%s that may be short keep%s hooks, so the program "
                        "may run slower; a newer libclang may help",
                        clang.version, name, error, doubtful, doubtful == 1 ? "" : "s",
                        doubtful == 1 ? "s its" : " their");
    else if (error)
        explain("libclang misreads %s, so each short function was checked for lost code: %s", name, error);
}

static bool may_define_ifunc(const struct source *source)
{
    const char *text = file_exists(source->path) ? read_file(source->path, NULL) : NULL;
    return text && strstr(text, "ifunc");
}

static void survey_end(struct survey *survey)
{
    if (survey->parsed.unit)
        clang.disposeTranslationUnit(survey->parsed.unit);
}

static struct survey functions_of(const struct build *build, const struct source *source, bool with_instances)
{
    struct survey survey = {.parsed = parse_source(build, source, with_instances)};
    if (survey.parsed.unit)
        survey_find_functions(&survey);
    return survey;
}

/* False if there is nothing to learn from the source. Otherwise the survey must be ended. */
static bool survey_begin(struct survey *survey, const struct selection *selection, const struct source *source)
{
    if (source->argument->language != C_FAMILY)
        return false;
    /* Even with every function hooked, those with only an inline definition and resolvers must be found. */
    if (!selection->leave_out_short && !selection->filter &&
        !(selection->optimizes && !dialect_of(selection->build, source)->cxx) && !may_define_ifunc(source))
        return false;
    bool with_instances = selection->filter || selection->build->compiler.family == FAMILY_CLANG;
    *survey = functions_of(selection->build, source, with_instances);
    if (!with_instances && selection->leave_out_short && survey_needs_instances(survey)) {
        survey_end(survey);
        with_instances = true;
        *survey = functions_of(selection->build, source, with_instances);
    }
    if (survey->parsed.unit) {
        survey_find_doubts(survey);
        if (with_instances) {
            survey_find_symbols(survey);
            survey_read_instances(survey);
        }
        survey_judge(survey, selection->leave_out_short, selection->filter);
    }
    report(selection, source, survey);
    return true;
}

static void add_for_gcc(struct words *options, const struct selection *selection, const struct sources *sources)
{
    WORDS_ADD(options, "-finstrument-functions", GCC_HOOKS_APART, "-frecord-gcc-switches");
    /* A cache or a remote compiler would not see the marks. */
    struct exclusions exclusions = {.may_mark = !overlay_obstacle(selection->build) &&
                                                !compiler_is_launched(&selection->build->compiler)};
    for (const struct source *source = sources->items; source < sources->items + sources->count; source++) {
        struct survey survey;
        if (source->argument->language == C_FAMILY)
            exclusions_from_command(&exclusions, selection->build, source);
        if (source->argument->language == FORTRAN && (selection->filter || selection->leave_out_short))
            exclusions_from_fortran(&exclusions, selection, source);
        if (survey_begin(&survey, selection, source)) {
            exclusions_from_survey(&exclusions, &survey, source, selection->leave_out_short);
            survey_end(&survey);
        }
    }
    exclusions_add_options(options, &exclusions);
}

static void add_for_clang(struct words *options, const struct selection *selection, const struct sources *sources)
{
    /* Without optimisation nothing is inlined, and both ways hook every function. */
    bool after_inlining = selection->leave_out_short || !selection->optimizes;
    if (after_inlining)
        WORDS_ADD(options, CLANG_HOOKS_APART, "-Xclang", "-record-command-line", "-Xclang",
                  ("instr:" CLANG_HOOKS_APART));
    else
        words_push(options, "-finstrument-functions");
    for (const struct source *source = sources->items; source < sources->items + sources->count; source++) {
        struct survey survey;
        if (survey_begin(&survey, selection, source)) {
            clang_add_options(options, &survey, after_inlining);
            survey_end(&survey);
        }
    }
}

static bool has_functions(const struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i].argument->language != OTHER_SOURCE)
            return true;
    return false;
}

struct words hook_options(const struct build *build, const struct sources *sources, const struct words *reading)
{
    struct words options = {0};
    if (build->options.nocompiler || !has_functions(sources))
        return options;
    struct selection selection = {
        .build = build, .reading = reading, .optimizes = arguments_optimize(&build->arguments)};
    selection.leave_out_short = selection.optimizes && !chosen(build->options.select, "all");
    struct problem problem;
    if (build->options.filter && !(selection.filter = filter_load(build->options.filter, &problem)))
        stop(EXIT_FAILURE, "%s", problem.text);

    switch (build->compiler.family) {
    case FAMILY_GCC:
        add_for_gcc(&options, &selection, sources);
        break;
    case FAMILY_CLANG:
        add_for_clang(&options, &selection, sources);
        break;
    case FAMILY_FLANG:
        words_push(&options, "-finstrument-functions");
        if (selection.filter)
            tell_on_success("flang cannot leave functions out; give the filter in INSTR_FILTERING_FILE instead");
        break;
    case FAMILY_UNKNOWN:
        tell("the functions of %s will not be measured: %s is not GCC, Clang or flang. Use one of those, or give "
             "--nocompiler to measure only MPI, OpenMP and user regions",
             sources->items[0].argument->word, build->compiler.name);
        break;
    }
    return options;
}
