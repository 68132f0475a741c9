/* Hot code that was built without optimisation, with run-time checks, or for narrower vectors than the CPU has. */
#include "code_findings.h"

#include "memory_waits.h"

#include <elf.h>

/* The cautious shares of the time that another build wins: of the code's, of its checks', and of the loops'. */
#define UNOPTIMISED_SHARE 0.5
#define CHECKS_SHARE 0.6
#define NARROW_SHARE 0.15

static struct finding describe_unoptimised(const struct profile_code *code, struct candidates set)
{
    const struct hot_function *function = set.items->function;
    const struct build *build = &function->build;
    enum check check = build->check ? build->check : function->check;
    const char *sign = !build->flags              ? "it keeps every variable on the stack, as under -O0"
                       : build_flag(build, "-O0") ? "the compiler was given -O0"
                                                  : "the compiler was given no -O, which means -O0";
    return (struct finding){
        .kind = FINDING_UNOPTIMISED_BUILD,
        .title = text_of("Code built without optimisation, in %s", owner_text(code->profile, set)),
        .evidence = text_of("The code %s takes %s, and %s.", places_text(code->profile, set),
                            cpu_time_text(code->profile, set), sign),
        .advice = text_of("Build with -O2 or -O3; under CMake, with -DCMAKE_BUILD_TYPE=RelWithDebInfo.%s Then measure "
                          "again, as all other figures will change.",
                          check ? text_of(" %s, too.", check_kinds[check].advice) : "")};
}

static struct finding describe_checks(const struct profile_code *code, struct candidates set)
{
    const struct check_kind *kind = &check_kinds[set.items->cause];
    return (struct finding){
        .kind = FINDING_UNOPTIMISED_BUILD,
        .title = text_of("Code built with %s, in %s", kind->what, owner_text(code->profile, set)),
        .evidence =
            text_of("The checks %s take about %s.", places_text(code->profile, set), cpu_time_text(code->profile, set)),
        .advice = text_of("%s for the runs whose speed matters, and keep the checks for tests.", kind->advice)};
}

static struct finding describe_narrow(const struct profile_code *code, struct candidates set)
{
    const struct hot_loop *loop = set.items->loop;
    const char *target = build_flag(&loop->function->build, "-m@(arch|cpu)=*");
    bool is_x86 = loop->function->code->machine == EM_X86_64;
    return (struct finding){
        .kind = FINDING_NARROW_VECTORS,
        .title = text_of("Narrower vectors than the CPU has, in %s", owner_text(code->profile, set)),
        .evidence = text_of("Loops with the 128-bit vectors of %s%s take %s, %s. The CPU has vectors of %u bits. %s",
                            is_x86 ? "SSE" : "NEON", target ? text_of(" (%s)", target) : "",
                            cpu_time_text(code->profile, set), places_text(code->profile, set), code->cpu_vector_bits,
                            memory_waits_text(memory_waits_of(code, loop))),
        .advice = text_of("Build with %s on a node like those that run the job. The program then needs such a CPU.",
                          is_x86 ? "-march=native" : "-mcpu=native")};
}

/* Code with the newer encodings was built for wider vectors, and the compiler has chosen against them. */
static bool is_narrow(const struct profile_code *code, const struct hot_loop *loop)
{
    const double least_arithmetic = 0.15;
    const unsigned hindrances = LASTING_OBSTACLES | OBSTACLE(SUM) | OBSTACLE(GATHER) | OBSTACLE(STRIDE);
    const struct mix *mix = &loop->mix;
    return code->cpu_vector_bits > 128 && main_vector_bits(mix) == 128 && vector_share(mix) >= 0.8 &&
           mix->baseline > packed_weight(mix) / 2 &&
           packed_weight(mix) + mix->maths_calls >= least_arithmetic * mix->all &&
           !(loop->obstacles.set & hindrances) && !loop->has_intrinsics &&
           !build_flag(&loop->function->build, "-m@(arch|cpu)=@(native|*sve*)");
}

void find_unoptimised_builds(struct search *search)
{
    const struct profile_code *code = users_code(search);
    SCOPED struct candidates unoptimised = {0}, checked = {0}, narrow = {0};
    if (!code)
        return;
    FOR_HOT_FUNCTIONS(function, code) {
        const struct build *build = &function->build;
        if (!is_analysed_users(code, function))
            continue;
        if (build->is_unoptimised) {
            add_candidate(&unoptimised, search, (struct candidate){function, .cpu_seconds = function->seconds},
                          UNOPTIMISED_SHARE);
            continue;
        }
        double checks = larger(function->check_seconds, check_kinds[build->check].least_share * function->seconds);
        add_candidate(&checked, search,
                      (struct candidate){function, .cause = build->check ? build->check : function->check, checks},
                      CHECKS_SHARE);
        for (size_t i = 0; i < function->loops.count; i++) {
            const struct hot_loop *loop = &function->loops.items[i];
            if (is_narrow(code, loop))
                add_candidate(&narrow, search, (struct candidate){function, loop, .cpu_seconds = loop->mix.all},
                              share_after_memory(code, loop, NARROW_SHARE));
        }
    }
    report_candidates(search, &unoptimised, false, describe_unoptimised);
    report_candidates(search, &checked, false, describe_checks);
    report_candidates(search, &narrow, false, describe_narrow);
}
