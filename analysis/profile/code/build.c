#include "build.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

const char *build_flag(const struct build *build, const char *pattern)
{
    char word[256];
    const char *last = NULL;
    for (const char *next = build->flags; next && (next = strstr(next, " -")); next++) {
        snprintf(word, sizeof word, "%.*s", (int)strcspn(next + 1, " "), next + 1);
        last = fnmatch(pattern, word, FNM_EXTMATCH) == 0 ? next + 1 : last;
    }
    return last ? text_of("%.*s", (int)strcspn(last, " "), last) : NULL;
}

const char *missing_vector_flags(const struct build *build)
{
    const char *last = build_flag(build, "-f?(no-)?(tree-)?(loop-)vectorize");
    if (last && starts_with(last, "-fno-"))
        return text_of("without %s", last);
    if (!build->level || strcmp(build->level, "-O3") == 0 || strcmp(build->level, "-Ofast") == 0)
        return NULL;
    bool is_enough = strcmp(build->level, "-O2") == 0 && (build->compiler != COMPILER_GCC || last);
    return is_enough ? NULL : text_of("with -O3 in place of %s", build->level);
}

static bool sets_frame_pointer(const struct control_flow *flow)
{
    FOR_INSTRUCTIONS(index, &flow->blocks.items[0]) {
        struct step step = flow->instructions.items[index].step;
        if (step.to == flow->instructions.frame_pointer && step.from == flow->instructions.stack_pointer)
            return true;
    }
    return false;
}

/* Whether a block takes a value in a register from those before it. */
static bool inherits_register(const struct control_flow *flow, const struct block *block, register_set own)
{
    FOR_INSTRUCTIONS(index, block) {
        const struct instruction *instruction = &flow->instructions.items[index];
        register_set read = instruction->reads | (has_access(instruction) ? address_registers(instruction) : 0);
        if (instruction->operation != OP_CALL && read & ~own)
            return true;
        own |= instruction->writes;
    }
    return false;
}

/* Whether an instruction loads a scalar that one shortly before it has stored, with no call between them. */
static bool reloads(const struct instructions *code, size_t index)
{
    enum { REACH = 16 };
    const struct access *load = &code->items[index].access;
    for (size_t i = index; load->bytes <= 8 && i-- && index - i < REACH && code->items[i].operation != OP_CALL;) {
        const struct access *store = &code->items[i].access;
        if (store->stores && store->base == load->base && store->displacement == load->displacement)
            return true;
    }
    return false;
}

/* Unoptimised code keeps its variables on the stack, and loads them anew for each statement. */
static bool looks_unoptimised(const struct control_flow *flow)
{
    const struct instructions *code = &flow->instructions;
    if (code->keeps_frame_pointer && !sets_frame_pointer(flow))
        return false;
    register_set stack = register_bit(code->stack_pointer) | register_bit(code->frame_pointer);
    size_t loads = 0, reloaded = 0, inheriting = 0;
    for (size_t i = 0; i < code->count; i++) {
        bool loads_local = code->items[i].access.loads && register_bit(code->items[i].access.base) & stack;
        loads += loads_local;
        reloaded += loads_local && reloads(code, i);
    }
    for (size_t i = 1; i < flow->blocks.count; i++)
        inheriting += inherits_register(flow, &flow->blocks.items[i], stack);
    return reloaded && loads >= code->count / 8 && inheriting <= flow->blocks.count / 4;
}

static enum check check_in_flags(const struct build *build)
{
    static const struct {
        const char *pattern;
        enum check check;
    } rows[] = {{"-fsanitize=*address*", CHECK_ADDRESS},
                {"-fsanitize=*thread*", CHECK_THREAD},
                {"-fsanitize=*memory*", CHECK_MEMORY},
                {"-fsanitize=*@(undefined|bounds|overflow|null|alignment)*", CHECK_UNDEFINED},
                {"-f@(bounds-check|check=*@(all|bounds|pointer|do)*)", CHECK_BOUNDS},
                {"-ftrapv", CHECK_OVERFLOW}};
    for (size_t i = 0; i < LENGTH(rows); i++)
        if (build_flag(build, rows[i].pattern))
            return rows[i].check;
    return CHECK_NONE;
}

/* gfortran reports a failed ALLOCATE in any build, by the same call as an index out of bounds. */
static enum check check_in_calls(const struct control_flow *flow)
{
    for (size_t i = 0; flow && i < flow->instructions.count; i++) {
        enum check check = flow->callees[i] ? flow->callees[i]->check : CHECK_NONE;
        if (check != CHECK_BOUNDS && check_kinds[check].least_share > 0)
            return check;
    }
    return CHECK_NONE;
}

/* "GNU C17 12.2.0 -g -O2" or "Debian clang version 14.0.6" */
struct build build_of(const char *producer, const struct control_flow *flow)
{
    static const char clang_mark[] = "clang version ";
    struct build build = {.is_fortran = strstr(producer, "Fortran") || strstr(producer, "flang")};
    const char *clang = strstr(producer, clang_mark), *version = NULL;
    if (clang) {
        build.compiler = COMPILER_CLANG;
        version = clang + strlen(clang_mark);
    } else if (starts_with(producer, "GNU ") && !starts_with(producer, "GNU AS ")) {
        build.compiler = COMPILER_GCC;
        version = strchr(producer + strlen("GNU "), ' ');
    }
    build.version = version ? (int)(strtol(version, NULL, 10) & 0xffff) : 0;
    build.flags = version ? strstr(version, " -") : NULL;
    build.level = build_flag(&build, "-O*");
    build.check = check_in_flags(&build);
    build.check = build.check ? build.check : check_in_calls(flow);
    bool flags_say_so = build.flags && (!build.level || strcmp(build.level, "-O0") == 0);
    /* A pragma or an attribute may have optimised this function all the same. */
    build.is_unoptimised = flags_say_so ? !flow || !flow->instructions.keeps_frame_pointer || sets_frame_pointer(flow)
                                        : !build.flags && flow && looks_unoptimised(flow);
    if (build.is_unoptimised)
        build.level = "-O0";
    return build;
}
