#include "plan.h"

#include "files.h"
#include "hooks.h"
#include "inputs.h"
#include "libraries.h"
#include "loops.h"
#include "messages.h"
#include "overlay.h"
#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A longer command goes through a response file. Linux takes 128 KiB at least. */
enum { LONGEST_COMMAND = 100 * 1024 };

struct plan {
    const struct build *build;
    struct sources sources;
    const char *input; /* the copy of stdin, if a source comes from there */
};

/* Running */

static struct words command_of(const struct build *build, const struct words *arguments)
{
    struct words command = compiler_command(&build->compiler);
    words_extend(&command, arguments);
    return command;
}

static void show(const struct build *build, const struct words *arguments)
{
    struct words command = command_of(build, arguments);
    if (build->options.dry_run || build->options.verbose)
        words_print(&command, build->options.dry_run ? stdout : stderr);
}

static struct words runnable(const struct build *build, const struct words *arguments)
{
    size_t size = 0;
    for (size_t i = 0; i < arguments->count; i++)
        size += strlen(arguments->items[i]) + 1 + sizeof(char *);
    if (size < LONGEST_COMMAND)
        return command_of(build, arguments);

    char *text = NULL;
    FILE *stream = open_memstream(&text, &size);
    require_memory(stream);
    for (size_t i = 0; i < arguments->count; i++) {
        fputc('"', stream);
        for (const char *next = arguments->items[i]; *next; next++)
            fprintf(stream, "%s%c", strchr("\"\\", *next) ? "\\" : "", *next);
        fputs("\"\n", stream);
    }
    require_memory(!fclose(stream));
    const char *path = scratch_path("arguments");
    write_file(path, text, size);
    free(text);
    struct words command = compiler_command(&build->compiler);
    /* MPI compilers do not look into response files, and must see that there is no link. */
    WORDS_ADD(&command, format("@%s", path), words_contain(arguments, "-c") ? "-c" : NULL);
    return command;
}

static int run(const struct plan *plan, const struct words *arguments)
{
    show(plan->build, arguments);
    struct words command = runnable(plan->build, arguments);
    return plan->build->options.dry_run ? 0 : process_run(&command, plan->input);
}

__attribute__((noreturn)) static void finish(const struct plan *plan, const struct words *arguments)
{
    show(plan->build, arguments);
    if (plan->build->options.dry_run)
        process_exit(EXIT_SUCCESS);
    struct words command = runnable(plan->build, arguments);
    process_finish(&command, plan->input);
}

void plan_unchanged(const struct build *build, const struct words *given)
{
    show(build, given);
    if (build->options.dry_run)
        process_exit(EXIT_SUCCESS);
    struct words command = command_of(build, given);
    process_finish(&command, NULL);
}

/* Compiling */

/* The prefix may hold other headers too, so it is searched last. Fortran's `include` lines know only -I. */
static void add_user_api(struct words *arguments, const struct build *build, const struct sources *sources)
{
    bool preprocessed = false, fortran = false;
    for (size_t i = 0; i < sources->count; i++) {
        const struct argument *source = sources->items[i].argument;
        fortran |= source->language == FORTRAN;
        /* Clang warns of preprocessor options where there is no preprocessor. */
        preprocessed |= source->forced_language ? !matches_any(source->forced_language, "assembler *cpp-output ir")
                                                : !matches_any(source->word, "*.s *.i *.ii *.ll");
    }
    if (preprocessed)
        WORDS_ADD(arguments, format("%s%s", fortran ? "-I" : "-idirafter", installed("include")),
                  build->options.user ? "-DINSTR_USER_ENABLE" : NULL);
}

/* The user's options, except those with one of `left_out`. */
static struct words user_options(const struct build *build, unsigned left_out)
{
    struct words options = {0};
    for (size_t i = 0; i < build->arguments.count; i++) {
        const struct argument *argument = &build->arguments.items[i];
        if (!argument->is_input && !(argument->traits & left_out))
            argument_add_to(&options, argument);
    }
    return options;
}

/* The one place where sources are instrumented. Gives the options that they need. */
static struct words instrument(const struct build *build, const struct sources *sources)
{
    struct words reading = user_options(build, LINKER | OUTPUT | LANGUAGE | SIDE_OUTPUT);
    add_user_api(&reading, build, sources);
    if (build->options.loops)
        loops_insert(build, sources, &reading);
    struct words options = hook_options(build, sources, &reading), overlay = overlay_take_options(build);
    words_extend(&options, &overlay);
    add_user_api(&options, build, sources);
    return options;
}

static void add_source(struct words *arguments, const struct source *source, const char *path)
{
    if (source->argument->forced_language)
        WORDS_ADD(arguments, "-x", source->argument->forced_language);
    words_push(arguments, path);
}

static struct words compile_step(const struct plan *plan, struct source *source, unsigned left_out)
{
    struct words arguments = user_options(plan->build, left_out | LANGUAGE);
    struct words added = instrument(plan->build, &(struct sources){.items = source, .count = 1});
    words_extend(&arguments, &added);
    add_source(&arguments, source, source->argument->word);
    return arguments;
}

/* The user's command as one step. */
static struct words whole_step(struct plan *plan)
{
    struct words added = instrument(plan->build, &plan->sources), arguments = {0};
    for (size_t i = 0; i < plan->build->arguments.count; i++)
        argument_add_to(&arguments, &plan->build->arguments.items[i]);
    words_extend(&arguments, &added);
    return arguments;
}

/* Like a compiler, it goes on after a source that fails. */
__attribute__((noreturn)) static void compile_only(struct plan *plan, size_t input_count)
{
    if (plan->sources.count == 1 || plan->sources.count < input_count || plan->build->arguments.traits & OUTPUT) {
        struct words arguments = whole_step(plan);
        finish(plan, &arguments);
    }
    int status = 0;
    for (size_t i = 0; i < plan->sources.count; i++) {
        struct words arguments = compile_step(plan, &plan->sources.items[i], 0);
        int result = run(plan, &arguments);
        status = status ? status : result;
    }
    process_exit(status);
}

/* Linking */

static const char *new_object(struct words *arguments, const struct build *build, const struct source *source)
{
    const char *object = scratch_path(format("%s.o", path_name(source->argument->word)));
    WORDS_ADD(arguments, "-c", "-o", object, build->compiler.family == FAMILY_CLANG ? "-Qunused-arguments" : NULL);
    return object;
}

static struct words compile_for_link(const struct plan *plan)
{
    struct words objects = {0};
    int status = 0;
    for (size_t i = 0; i < plan->sources.count; i++) {
        struct words arguments = compile_step(plan, &plan->sources.items[i], LINKER | OUTPUT);
        words_push(&objects, new_object(&arguments, plan->build, &plan->sources.items[i]));
        int result = run(plan, &arguments);
        status = status ? status : result;
    }
    if (status)
        process_exit(status);
    return objects;
}

/* Objects that only show which symbols the sources need. */
static struct words compile_for_symbols(const struct plan *plan)
{
    const struct build *build = plan->build;
    struct words objects = {0};
    for (size_t i = 0; i < plan->sources.count; i++) {
        struct source *source = &plan->sources.items[i];
        struct words arguments = user_options(build, LINKER | OUTPUT | LANGUAGE | SIDE_OUTPUT | OPTIMIZATION);
        add_user_api(&arguments, build, &(struct sources){.items = source, .count = 1});
        words_push(&arguments, "-w");
        add_source(&arguments, source, source->path);
        words_push(&objects, new_object(&arguments, build, source));
        struct words command = runnable(build, &arguments);
        if (!build->options.dry_run)
            process_capture(&command);
    }
    return objects;
}

/* All of the user's arguments in their order, with `objects` for the sources, and without -x. */
static struct words with_objects(const struct build *build, const struct words *objects)
{
    struct words arguments = {0};
    size_t next = 0;
    for (size_t i = 0; i < build->arguments.count; i++) {
        const struct argument *argument = &build->arguments.items[i];
        if (argument->language == NOT_A_SOURCE && !(argument->traits & LANGUAGE))
            argument_add_to(&arguments, argument);
        else if (argument->language != NOT_A_SOURCE && next < objects->count)
            words_push(&arguments, objects->items[next++]);
    }
    return arguments;
}

static const char *link_output(const struct build *build)
{
    const struct argument *output = arguments_last(&build->arguments, OUTPUT);
    return output ? output->value : "a.out";
}

static bool overwrites_source(const struct plan *plan)
{
    for (size_t i = 0; i < plan->sources.count; i++)
        if (same_file(plan->sources.items[i].path, link_output(plan->build)))
            return true;
    return false;
}

static struct words link_step(const struct link_additions *additions, const struct words *middle)
{
    struct words arguments = {0};
    words_extend(&arguments, &additions->before);
    words_extend(&arguments, middle);
    words_extend(&arguments, &additions->after);
    return arguments;
}

/* Returns only with a symbol that the link lacked without libgomp. */
static const char *finish_unless_gomp_is_needed(const struct build *build, const struct words *arguments)
{
    show(build, arguments);
    struct words command = runnable(build, arguments);
    struct captured link = process_capture(&command);
    const char *entry = link_lacked_gomp_entry(link.errors, link.status ? NULL : link_output(build));
    if (entry)
        return entry;
    fputs(link.output, stdout);
    fputs(link.errors, stderr);
    process_exit(link.status);
}

static void refuse_if_runtime_cannot_load(const struct arguments *arguments)
{
    if (arguments->traits & STATIC)
        stop(EXIT_FAILURE,
             "cannot measure a program linked with %s, as the runtime is a shared library: drop that "
             "option, or link single libraries statically with -Wl,-Bstatic",
             arguments_last(arguments, STATIC)->word);
    const char *option = linker_option_left_static(arguments);
    if (option)
        stop(EXIT_FAILURE,
             "cannot measure a program whose C library is linked under -Wl,%s, as the runtime is a shared library: put "
             "-Wl,-Bdynamic after the libraries that are to be static",
             option);
    option = arguments_last_word(arguments, "-m16 -m32 -mx32 -m64");
    if (*option && strcmp(option, "-m64") != 0)
        stop(EXIT_FAILURE,
             "cannot measure a program linked with %s, as the runtime is a 64-bit library: drop that option", option);
}

__attribute__((noreturn)) static void compile_and_link(struct plan *plan)
{
    const struct build *build = plan->build;
    refuse_if_runtime_cannot_load(&build->arguments);

    /* The compiler names dependency files, coverage notes and the like after the program: only it can get them right.
     * And it refuses to overwrite a source only if it is given that source. */
    bool whole = build->arguments.traits & SIDE_OUTPUT || overwrites_source(plan);
    struct words objects = whole ? compile_for_symbols(plan) : compile_for_link(plan);
    struct words of_objects = with_objects(build, &objects);
    struct arguments inputs = arguments_read(&of_objects);
    struct words middle = whole ? whole_step(plan) : of_objects;
    if (!whole && objects.count && build->compiler.family == FAMILY_CLANG)
        words_push(&middle, "-Qunused-arguments");

    struct link_additions additions = link_additions(build, &inputs, NULL);
    struct words arguments = link_step(&additions, &middle);
    if (additions.may_need_gomp && !build->options.dry_run && !(whole && plan->input)) {
        additions = link_additions(build, &inputs, finish_unless_gomp_is_needed(build, &arguments));
        arguments = link_step(&additions, &middle);
    }
    finish(plan, &arguments);
}

/* Deciding */

static const char *copy_of_stdin(void)
{
    size_t size;
    const char *text = read_descriptor(STDIN_FILENO, &size), *path = scratch_path("stdin");
    if (!text)
        stop(EXIT_FAILURE, "cannot read the standard input: %s", strerror(errno));
    write_file(path, text, size);
    return path;
}

static struct sources sources_among(const struct arguments *arguments)
{
    struct sources sources = {0};
    for (const struct argument *each = arguments->items; each < arguments->items + arguments->count; each++)
        if (each->language != NOT_A_SOURCE)
            APPEND(&sources, (struct source){each, each->word});
    return sources;
}

static void keep_stdin(struct plan *plan)
{
    for (size_t i = 0; i < plan->sources.count && !plan->build->options.dry_run; i++)
        if (matches_any(plan->sources.items[i].path, "- /dev/stdin"))
            plan->sources.items[i].path = plan->input = plan->input ? plan->input : copy_of_stdin();
}

void plan_build(struct build *build, const struct words *given)
{
    const struct arguments *arguments = &build->arguments;
    struct plan plan = {.build = build, .sources = sources_among(arguments)};
    size_t inputs = 0, headers = 0;
    for (size_t i = 0; i < arguments->count; i++) {
        inputs += arguments->items[i].is_input;
        headers += arguments->items[i].language == HEADER;
    }
    bool links = !(arguments->traits & (NO_CODE | NO_LINK)) && !(headers && headers == inputs);
    bool has_work =
        plan.sources.count || (links && (inputs || arguments_have(arguments, "-l* -Wl,*.[ao] -Wl,*.[ao],*")));
    if (arguments->traits & QUERY || arguments->incomplete || !has_work)
        plan_unchanged(build, given);

    bool probe = arguments_are_probe(arguments, path_resolved("."));
    if (probe || arguments->traits & NO_CODE) {
        explain("not instrumenting %s", probe ? "a build system's probe" : "a command that makes no code");
        /* A probe is linked without the runtime, which the macros would call. */
        build->options.user &= !probe;
        struct words with_api = {0};
        words_extend(&with_api, given);
        /* With -v, the include path is what is asked for. */
        if (!arguments_have(arguments, "-v"))
            add_user_api(&with_api, build, &plan.sources);
        plan_unchanged(build, &with_api);
    }

    compiler_identify(&build->compiler);
    keep_stdin(&plan);
    if (!links)
        compile_only(&plan, inputs);
    if (arguments->traits & RELOCATABLE || arguments_have(arguments, "-Wl,-r -Wl,-r,* -Wl,--relocatable*")) {
        struct words whole = whole_step(&plan);
        finish(&plan, &whole);
    }
    compile_and_link(&plan);
}
