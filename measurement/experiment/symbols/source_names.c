#include "source_names.h"

#include "array.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MODULE_MARK "_MOD_"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Of the C++ ABI; its header is C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

char *symbol_without_suffix(const char *symbol)
{
    /* A submodule's name holds a dot of its own. */
    const char *mark = strstr(symbol, MODULE_MARK);
    size_t kept = mark ? (size_t)(mark - symbol) : *symbol == '.';
    return strndup(symbol, kept + strcspn(symbol + kept, ".@"));
}

bool is_fortran_program(const char *symbol)
{
    return strcmp(symbol, "MAIN__") == 0 || strcmp(symbol, "_QQmain") == 0;
}

static bool is_external_procedure(const char *symbol)
{
    return *symbol && *symbol != '_' && symbol[strlen(symbol) - 1] == '_' && !strpbrk(symbol, CAPITALS);
}

bool may_be_fortran(const char *symbol)
{
    return is_external_procedure(symbol) || is_fortran_program(symbol);
}

bool is_sign_of_fortran(const char *symbol, bool names_a_file)
{
    const char *ending = names_a_file ? strrchr(symbol, '.') : NULL;
    return ending ? ending[1] == 'f' || ending[1] == 'F' : strncmp(symbol, "_gfortran_", strlen("_gfortran_")) == 0;
}

bool is_generated(const char *symbol, bool file_has_fortran_program)
{
    static const char *const patterns[] = {".omp*",       "*.omp_outlined*",    "*.omp.reduction*",
                                           "*._omp_fn.*", "__omp_offloading_*", "__clang_call_terminate"};
    for (size_t i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], symbol, 0) == 0)
            return true;
    return file_has_fortran_program && strcmp(symbol, "main") == 0;
}

/* gfortran writes "__module_MOD_routine". */
static char *gfortran_name(const char *symbol)
{
    const char *mark = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, MODULE_MARK) : NULL;
    char *name;
    if (!mark || asprintf(&name, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + strlen(MODULE_MARK)) < 0)
        return NULL;
    return name;
}

/* flang writes "_QMmodulePprocedure": a capital before each scope. */
static char *flang_name(const char *symbol)
{
    char *name = fnmatch("_Q[MFP]*", symbol, 0) == 0 ? malloc(2 * strlen(symbol)) : NULL, *to = name;
    if (!name)
        return NULL;
    for (const char *from = symbol + 2; *from; from++) {
        if (!strchr(CAPITALS, *from))
            *to++ = *from;
        else if (to != name)
            to = stpcpy(to, "::");
    }
    *to = '\0';
    return name;
}

char *source_name(const char *symbol, const char *declared, bool file_has_fortran)
{
    if (may_be_fortran(symbol) && declared)
        return strdup(declared);
    if (is_external_procedure(symbol) && file_has_fortran)
        return strndup(symbol, strlen(symbol) - 1);
    int status;
    char *name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &status) : gfortran_name(symbol);
    name = name ? name : flang_name(symbol);
    return name ? name : strdup(symbol);
}
