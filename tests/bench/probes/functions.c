/* Has 2,000 functions, or with -DTENFOLD 20,000, and calls each once. */
#include "probe.h"

#ifdef TENFOLD
/* clang-format off */
#define HALF(M, n) THOUSAND(M, n##0) THOUSAND(M, n##1) THOUSAND(M, n##2) THOUSAND(M, n##3) THOUSAND(M, n##4) \
                   THOUSAND(M, n##5) THOUSAND(M, n##6) THOUSAND(M, n##7) THOUSAND(M, n##8) THOUSAND(M, n##9)
/* clang-format on */
#else
#define HALF THOUSAND
#endif
#define ALL(M) HALF(M, 1) HALF(M, 2)

#define DEFINED(name)          \
    void function_##name(void) \
    {                          \
    }
ALL(DEFINED)

#define LISTED(name) function_##name,
static void (*const functions[])(void) = {ALL(LISTED)};

int main(void)
{
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        functions[i]();
}
