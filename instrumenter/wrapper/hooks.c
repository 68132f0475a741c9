#include "hooks.h"

#include "inputs.h"
#include "messages.h"

static bool has_functions(const struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i].argument->language != OTHER_SOURCE)
            return true;
    return false;
}

struct words hook_options(const struct build *build, const struct sources *sources)
{
    struct words options = {0};
    if (build->options.nocompiler || !has_functions(sources))
        return options;
    switch (build->compiler.family) {
    case FAMILY_GCC:
        WORDS_ADD(&options, "-finstrument-functions", GCC_HOOKS_APART, "-frecord-gcc-switches");
        break;
    case FAMILY_CLANG:
    case FAMILY_FLANG:
        words_push(&options, "-finstrument-functions");
        break;
    case FAMILY_UNKNOWN:
        tell("the functions of %s will not be measured: %s is not GCC, Clang or flang. Use one of those, or give "
             "--nocompiler to measure only MPI, OpenMP and user regions",
             sources->items[0].argument->word, build->compiler.name);
        break;
    }
    return options;
}
