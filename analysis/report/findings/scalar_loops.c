/* Hot loops that are not vectorised, although their code shows nothing that rules it out. */
#include "code_findings.h"

#include "memory_waits.h"

/* Besides the obstacles, a cause is one of these. */
enum { SHORT_OR_ALIASED = 1U << OBSTACLE_COUNT, UNEXPLAINED = 0 };

/* The cautious share of a loop's time that vectors win once the obstacle is gone. Of several, the least counts. */
static const struct {
    unsigned cause;
    double share;
    const char *title, *evidence;
} causes[] = {
    {OBSTACLE(SUM), 0.4, "sum", "adds up a sum element by element"},
    {OBSTACLE(OTHER_REDUCTION), 0.4, "reduction", "takes a minimum, maximum or product one element at a time"},
    {OBSTACLE(MATHS_CALL), 0.35, "loop", "calls a maths function for each element"},
    {OBSTACLE(ERRNO), 0.35, "loop", "tests each square root, so as to set errno"},
    {OBSTACLE(BRANCHES), 0.15, "loop", "branches"},
    {OBSTACLE(STRIDE), 0.15, "loop", "steps through memory with a large or variable stride"},
    {OBSTACLE(GATHER), 0.08, "loop", "finds its data by indices or pointers that it loads"},
    {SHORT_OR_ALIASED, 0.2, "loop", "has a vectorised version, but the time is in the scalar one"},
};

static double share_to_win(const struct hot_loop *loop, unsigned cause)
{
    const struct mix *mix = &loop->mix;
    /* A loop that mostly moves data is the likeliest to wait for memory. */
    bool moves_data = mix->scalar + mix->maths_calls < mix->loads + mix->stores;
    double share = cause ? 1 : moves_data ? 0.15 : 0.3;
    for (size_t i = 0; i < LENGTH(causes); i++)
        share = cause & causes[i].cause ? smaller(share, causes[i].share) : share;
    /* Compilers rarely overcome branches and another obstacle at once. */
    share /= cause & OBSTACLE(BRANCHES) && cause != OBSTACLE(BRANCHES) ? 3 : 1;
    /* Nothing tells whether a loop without any of them has a dependence that the code does not show. */
    return cause || missing_vector_flags(&loop->function->build) || !loop->function->build.level ? share : share / 2;
}

static bool is_candidate(const struct hot_loop *loop)
{
    enum { MOST_BRANCHES = 4 };
    const double least_arithmetic = 0.1;
    const struct mix *mix = &loop->mix;
    const struct obstacles *obstacles = &loop->obstacles;
    bool sums_in_order = obstacles->set & OBSTACLE(SUM) && vector_share(mix) < 0.8;
    return !(obstacles->set & LASTING_OBSTACLES) && obstacles->branches <= MOST_BRANCHES && !loop->has_intrinsics &&
           (vector_share(mix) < 0.5 || sums_in_order) &&
           mix->scalar + packed_weight(mix) + mix->maths_calls >= least_arithmetic * mix->all;
}

static const char *directive(const struct build *build, const char *clause)
{
    return text_of("'%s simd%s' on the loop%s", build->is_fortran ? "!$omp" : "#pragma omp", clause,
                   build_flag(build, "-fopenmp*") ? "" : " (with -fopenmp-simd)");
}

static const char *maths_advice(const struct build *build, const struct callee *maths)
{
    if (!maths->has_vector_form)
        return text_of(
            "There is no vector form of %s: build with -ffast-math -march=native, which turns some such calls "
            "into instructions, or move the call out of the loop.",
            maths->name);
    return text_of(
        "Build this file with -ffast-math%s, which calls glibc's vector form of %s and changes the rounding.",
        build->compiler == COMPILER_CLANG ? " -fveclib=libmvec" : "", maths->name);
}

static const char *advice_on(const struct hot_loop *loop, unsigned cause)
{
    const struct build *build = &loop->function->build;
    const char *no_overlap =
        build->is_fortran ? "pass pointer arrays as plain arguments" : "declare the pointers restrict";
    switch (cause) {
    case OBSTACLE(SUM):
        return text_of("Let the sum be reordered, which changes its rounding: build this file with -fassociative-math "
                       "-fno-signed-zeros -fno-trapping-math, or put %s.%s",
                       directive(build, " reduction(+:...)"),
                       loop->obstacles.stores_sum ? " Keep the sum in a local variable." : "");
    case OBSTACLE(OTHER_REDUCTION):
        return text_of("Put %s, with min, max or * for OP, or build this file with -ffast-math.",
                       directive(build, " reduction(OP:...)"));
    case OBSTACLE(MATHS_CALL):
        return maths_advice(build, loop->obstacles.maths);
    case OBSTACLE(ERRNO):
        return "Build this file with -fno-math-errno, which changes no result.";
    case OBSTACLE(BRANCHES):
        return text_of("Move conditions out of the loop, or compute both values and choose one with %s; build with "
                       "-fno-trapping-math -march=native, so that this needs no branch.",
                       build->is_fortran ? "merge()" : "?:");
    case OBSTACLE(STRIDE):
        return build->is_fortran ? "Make the first index that of the innermost loop, and declare arrays contiguous."
                                 : "Make the last index that of the innermost loop, and keep each field of a "
                                   "structure in an array of its own.";
    case OBSTACLE(GATHER):
        return "Vectors gather such data slowly, so store it in the order of its use where you can.";
    case SHORT_OR_ALIASED:
        return text_of("That runs for the last iterations, and where arrays may overlap: make the longest loop the "
                       "innermost, and %s.",
                       no_overlap);
    default:
        return text_of("%sIf no iteration needs another's result, say so: put %s, or %s.",
                       build->level ? "" : "Build with -O3. ", directive(build, ""), no_overlap);
    }
}

static const char *flags_advice(const struct build *build)
{
    const char *flags = missing_vector_flags(build);
    if (!flags)
        return "";
    bool is_cheap = build->compiler == COMPILER_GCC && starts_with(flags, "with ") && strcmp(build->level, "-O2") == 0;
    return text_of("Build %s%s. ", flags,
                   !is_cheap              ? ""
                   : build->version >= 12 ? ", at which GCC vectorises only loops of known length"
                                          : ", at which this GCC vectorises nothing");
}

static struct finding describe(const struct profile_code *code, struct candidates set)
{
    const struct hot_loop *loop = set.items->loop;
    unsigned cause = set.items->cause;
    const char *noun = NULL, *reasons[LENGTH(causes)], *advice = flags_advice(&loop->function->build);
    size_t count = 0;
    for (size_t i = 0; i < LENGTH(causes); i++) {
        if (!(cause & causes[i].cause))
            continue;
        noun = noun ? noun : causes[i].title;
        advice = text_of("%s%s%s", advice, count ? " " : "", advice_on(loop, causes[i].cause));
        reasons[count++] = causes[i].evidence;
    }
    struct mix mix = {0};
    for (size_t i = 0; i < set.count; i++)
        mix_add(&mix, &set.items[i].loop->mix, 1);
    const char *places = places_text(code->profile, set);
    bool are_several = strstr(places, " and ");
    return (struct finding){
        .kind = FINDING_SCALAR_LOOP,
        .title =
            text_of("Scalar %s%s in %s", noun ? noun : "loop", are_several ? "s" : "", owner_text(code->profile, set)),
        .evidence = text_of("The loop%s %s take%s %s, and %s of %s arithmetic is scalar.%s %s", are_several ? "s" : "",
                            places, are_several ? "" : "s", cpu_time_text(code->profile, set),
                            percent_text(1 - vector_share(&mix)), are_several ? "their" : "its",
                            count ? text_of(" %s %s.", are_several ? "Each" : "It", list_text(reasons, count)) : "",
                            memory_waits_text(memory_waits_of(code, loop))),
        .advice = count ? advice : text_of("%s%s", advice, advice_on(loop, UNEXPLAINED))};
}

void find_scalar_loops(struct search *search)
{
    const struct profile_code *code = users_code(search);
    SCOPED struct candidates candidates = {0};
    if (!code)
        return;
    FOR_HOT_FUNCTIONS(function, code) {
        /* Such a build has to be mended first, and says little of the next. */
        if (!is_analysed_users(code, function) || function->build.is_unoptimised || function->build.check)
            continue;
        for (size_t i = 0; i < function->loops.count; i++) {
            const struct hot_loop *loop = &function->loops.items[i];
            unsigned cause = loop->has_packed_twin ? SHORT_OR_ALIASED : loop->obstacles.set;
            if (is_candidate(loop))
                add_candidate(&candidates, search, (struct candidate){function, loop, .cause = cause, loop->mix.all},
                              share_after_memory(code, loop, share_to_win(loop, cause)));
        }
    }
    report_candidates(search, &candidates, true, describe);
}
