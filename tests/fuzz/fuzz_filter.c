/* The input serves as a filter file, and as a name whose written pattern must be accepted and match it. */
#include "filter.h"
#include "fuzz.h"
#include "text.h"

#include <string.h>

static void read_as_file(const char *text, size_t size)
{
    struct problem problem = {""};
    struct filter *filter = filter_parse(text, size, "input", &problem);
    REQUIRE(filter || strncmp(problem.text, "input:", strlen("input:")) == 0);
    if (filter)
        filter_excludes(filter, "int solve<double>(char const*, int [3])", "_Z5solveIdEiPKcPi", "/src/a b/größe.cc");
    filter_free(filter);
}

static void read_as_name(const char *name)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out);
    fputs("INSTR_REGION_NAMES_BEGIN EXCLUDE first ", out);
    filter_write_pattern(out, name);
    fclose(out);
    struct problem problem;
    struct filter *filter = filter_parse(text, size, "written", &problem);
    REQUIRE(filter && filter_excludes(filter, name, NULL, NULL));
    filter_free(filter);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    read_as_file((const char *)input, size);
    char *start = strndup((const char *)input, size < 64 ? size : 64), *name = text_cleaned(start);
    if (*name)
        read_as_name(name);
    free(start);
    free(name);
    return 0;
}
