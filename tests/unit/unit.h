/* TEST(name) { ... } defines a CUnit test and adds it to the program's one suite. */
#pragma once

#include <CUnit/Basic.h>

void unit_add(const char *name, CU_TestFunc test);

#define TEST(name)                                            \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        unit_add(#name, name);                                \
    }                                                         \
    static void name(void)
