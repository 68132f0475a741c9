/* Library functions that do not make their caller long. They are known by name and header, not from their bodies,
 * which libclang may misread. */
#include "survey.h"

#include "files.h"

#include <string.h>

/* Also with an f or l at the end. */
static const char maths[] = "abs labs llabs fabs sqrt cbrt hypot pow exp exp2 expm1 log log2 log10 log1p sin cos tan "
                            "sincos asin acos atan atan2 sinh cosh tanh erf erfc floor ceil round lround trunc rint "
                            "lrint fmin fmax fmod fma copysign ldexp frexp isnan isinf isfinite signbit";

static const char helpers[] =
    /* Accessors and the like */
    "size length empty capacity data c_str begin end cbegin cend rbegin rend front back at top get value has_value "
    "min max clamp move forward addressof real imag conj norm extent stride "
    "operator\\[\\] operator\\* operator-> operator++ operator-- "
    /* What ends the program, and so runs once */
    "abort exit _exit _Exit terminate __assert* "
    /* What is a few instructions */
    "__errno_location __ctype_* __builtin_[!ms]* __builtin_m[!ae]* __builtin_s[!tnp]* __atomic_* __c11_atomic_* "
    "__sync_* omp_get_thread_num";

/* All that these declare. */
static const char helper_headers[] = "math.h mathcalls*.h cmathcalls.h cmath std_abs.h complex *intrin.h arm_neon.h "
                                     "arm_sve.h altivec.h limits type_traits move.h stl_pair.h stl_iterator.h tuple "
                                     "span initializer_list atomic_base.h bit byteswap.h ctype.h";

bool is_helper(const char *name, const char *file)
{
    return matches_any(name, maths) || matches_any(name, helpers) ||
           (matches_any(name, "*[fl]") && matches_any(format("%.*s", (int)strlen(name) - 1, name), maths)) ||
           (file && matches_any(path_name(file), helper_headers));
}

bool is_algorithm(const char *name)
{
    return matches_any(name, "accumulate all_of any_of copy equal fill for_each inner_product max_element min_element "
                             "none_of transform");
}
