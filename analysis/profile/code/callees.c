#include "callees.h"

#include "alloc.h"
#include "hash.h"
#include "hash_table.h"
#include "probe_format.h"

#include <fnmatch.h>

#define CHECK_ROW(name, what, advice, instructions, share) [CHECK_##name] = {what, advice, instructions, share},
const struct check_kind check_kinds[CHECK_COUNT] = {CHECK_KINDS(CHECK_ROW)};

#define FAILURE(kind, is_fatal) .check = CHECK_##kind, .reports_failure = true, .never_returns = is_fatal
#define MATHS(names) "?(__)@(" names ")?(f)?(_finite)"

/* The first that matches. A compiler calls sqrt only to set errno, where the instruction has failed. */
static const struct {
    const char *pattern;
    struct callee callee;
} rows[] = {
    {MATHS("sqrt"), {.role = CALLEE_ERRNO}},
    {MATHS("?(a)@(sin|cos|tan)?(h)|sincos|atan2|exp?(2|10|m1)|log?(2|10|1p)|pow|cbrt|hypot|erf?(c)"),
     {.role = CALLEE_MATHS, .has_vector_form = true}},
    {MATHS("fmod|remainder|floor|ceil|?(l|ll)@(round|rint)|nearbyint|trunc|fmin|fmax|fma|?(l|t)gamma|ldexp|frexp|"
           "c@(exp|log|pow|sqrt|abs|sin|cos)|@(mul|div)[sd]c3|powi[sd]f2"),
     {.role = CALLEE_MATHS}},
    {"_ZGV[bn]*", {.role = CALLEE_VECTOR_MATHS, .vector_bits = 128}},
    {"_ZGV[cd]*", {.role = CALLEE_VECTOR_MATHS, .vector_bits = 256}},
    {"_ZGVe*", {.role = CALLEE_VECTOR_MATHS, .vector_bits = 512}},
    {"@(_ZGV*|__svml_*|Sleef_*)", {.role = CALLEE_VECTOR_MATHS}},
    {"*@(" HOOK_ENTER "|" HOOK_EXIT "|instr_probe_)*", {.role = CALLEE_HOOK}},
    {"_gfortran_runtime_error_at", {FAILURE(BOUNDS, true)}},
    {"__asan_report_*", {FAILURE(ADDRESS, true)}},
    {"__asan_@(load|store)*", {.check = CHECK_ADDRESS}},
    {"__tsan_*", {.check = CHECK_THREAD}},
    {"__msan_warning*", {FAILURE(MEMORY, true)}},
    {"__ubsan_handle_*", {FAILURE(UNDEFINED, false)}},
    {"__@(add|sub|mul|neg)v[sd]i[23]", {.check = CHECK_OVERFLOW}},
    {"*__gnu_debug*_M_error*", {FAILURE(DEBUG_MODE, true)}},
    {"_Z*@(11__gnu_debug|St7__debug)*", {.check = CHECK_DEBUG_MODE}},
    {"*@(__glibcxx_assert_fail|__replacement_assert)*", {FAILURE(LIBRARY, true)}},
    {"__assert_fail", {FAILURE(ASSERT, true)}},
    {"@(abort|exit|_Unwind_Resume|__stack_chk_fail|__cxa_throw|_ZSt*__throw_*|_gfortran_@(os|runtime)_error*|"
     "_gfortran_?(error_)stop_*)",
     {.never_returns = true}},
    {"*", {.role = CALLEE_OTHER}},
};

const struct callee *callee_named(const char *symbol)
{
    static struct hash_table known;
    struct callee *callee = table_object(&known, (struct key){hash_text(0, symbol), strlen(symbol)}, sizeof *callee);
    if (callee->name)
        return callee;
    /* Matching takes long on a long name, and its start tells enough. */
    const char *name = text_of("%.*s", (int)smaller(80, (double)strcspn(symbol, "@")), symbol);
    size_t row = 0;
    while (fnmatch(rows[row].pattern, name, FNM_EXTMATCH) != 0)
        row++;
    *callee = rows[row].callee;
    callee->name = name;
    return callee;
}
