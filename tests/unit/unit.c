#include "unit.h"

#include <errno.h>
#include <stdbool.h>

void unit_add(const char *name, CU_TestFunc test)
{
    static CU_pSuite suite;
    if (!suite) {
        CU_initialize_registry();
        suite = CU_add_suite(program_invocation_short_name, NULL, NULL);
    }
    CU_add_test(suite, name, test);
}

int main(void)
{
    CU_basic_set_mode(CU_BRM_VERBOSE);
    bool passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_tests_run() && !CU_get_number_of_failures();
    CU_cleanup_registry();
    return !passed;
}
