/* instr, and under the names instr-gcc, instr-mpicc and so on, instr with that compiler. */
#include "files.h"
#include "messages.h"
#include "plan.h"
#include "process.h"

#include <stdlib.h>
#include <string.h>

#define ONE_WORD_PREFIX "instr-"

static bool switched_off(void)
{
    const char *given = getenv("INSTR_WRAPPER");
    struct words words = words_unquote(given ? given : "");
    if (!words.count)
        return false;
    static const char *const switches[] = {"on", "off", "true", "false", "yes", "no", "1", "0"};
    for (size_t i = 0; i < LENGTH(switches); i++)
        if (words.count == 1 && !strcasecmp(words.items[0], switches[i]))
            return i % 2;
    stop(EXIT_USAGE, "INSTR_WRAPPER is '%s': it must be on or off", given);
}

static struct options options_from_environment(void)
{
    const char *flags = getenv("INSTR_WRAPPER_FLAGS");
    struct words words = words_unquote(flags ? flags : "");
    struct options options = options_default();
    options_take(&options, &words, " in INSTR_WRAPPER_FLAGS");
    if (words.count)
        stop(EXIT_USAGE, "'%s' in INSTR_WRAPPER_FLAGS is not an option: 'instr --help' lists them", words.items[0]);
    return options;
}

/* CMake takes instr-gcc for a cross compiler, and archives objects for link-time optimisation only with instr-gcc-ar.
 * It prefers instr-llvm-ar for all archives, so that must work where Clang comes without llvm-ar. */
static void run_if_archiver(struct words *command)
{
    const char *name = command->items[0];
    if (!matches_any(name, "gcc-ar gcc-ranlib llvm-ar llvm-ranlib"))
        return;
    const char *compiler = find_program(starts_with(name, "gcc") ? "gcc" : "clang");
    const char *beside = compiler ? find_program(format("%s/%s", path_directory(path_resolved(compiler)), name)) : NULL;
    command->items[0] = beside ? beside : find_program(name) ? name : strchr(name, '-') + 1;
    process_finish(command, NULL);
}

int main(int argc, char **argv)
{
    (void)argc;
    bool off = switched_off();
    struct build build = {.options = off ? options_default() : options_from_environment()};
    struct words command = {0};
    const char *name = path_name(argv[0]);
    if (starts_with(name, ONE_WORD_PREFIX))
        words_push(&command, name + strlen(ONE_WORD_PREFIX));
    words_add_until_null(&command, (const char *const *)argv + 1);
    options_take(&build.options, &command, "");
    if (build.options.help || build.options.version) {
        build.options.help ? options_print_help() : (void)puts("instr " INSTR_VERSION);
        return EXIT_SUCCESS;
    }
    if (!command.count)
        stop(EXIT_USAGE, "no compiler given: write for example 'instr gcc -O2 app.c', or see 'instr --help'");
    run_if_archiver(&command);
    verbose = build.options.verbose;

    /* The compiler may lead back here, as mpicc does under OMPI_CC=instr-gcc. Once is enough. */
    setenv("INSTR_WRAPPER", "off", 1);
    build.compiler = compiler_take(&command);
    if (off)
        plan_unchanged(&build, &command);
    build.arguments = arguments_read(&command);
    plan_build(&build, &command);
}
