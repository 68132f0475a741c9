#include "array.h"
#include "filter.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#define REGIONS(rules) "INSTR_REGION_NAMES_BEGIN\n" rules "\nINSTR_REGION_NAMES_END\n"
#define FILES(rules) "INSTR_FILE_NAMES_BEGIN\n" rules "\nINSTR_FILE_NAMES_END\n"

static struct filter *parsed(const char *text)
{
    struct problem problem;
    struct filter *filter = filter_parse(text, strlen(text), "f", &problem);
    if (!filter)
        fprintf(stderr, "%s\n", problem.text);
    CU_ASSERT_PTR_NOT_NULL_FATAL(filter);
    return filter;
}

static bool excludes(const char *text, const char *name, const char *mangled, const char *file)
{
    struct filter *filter = parsed(text);
    bool excluded = filter_excludes(filter, name, mangled, file);
    filter_free(filter);
    return excluded;
}

static bool excludes_name(const char *text, const char *name)
{
    return excludes(text, name, NULL, NULL);
}

TEST(patterns_match_the_whole_name)
{
    const char *text = REGIONS("EXCLUDE swap tiny_* ?et [a-c]x [!a]y");
    const char *excluded[] = {"swap", "tiny_", "tiny_a/b", "get", "bx", "by"};
    const char *kept[] = {"swap2", "Swap", "a_tiny_", "et", "dx", "ay", ""};
    for (size_t i = 0; i < LENGTH(excluded); i++)
        CU_ASSERT_TRUE(excludes_name(text, excluded[i]));
    for (size_t i = 0; i < LENGTH(kept); i++)
        CU_ASSERT_FALSE(excludes_name(text, kept[i]));
    CU_ASSERT_FALSE(excludes_name("", "swap"));
}

TEST(the_last_matching_rule_wins)
{
    CU_ASSERT_FALSE(excludes_name(REGIONS("EXCLUDE * INCLUDE main"), "main"));
    CU_ASSERT_TRUE(excludes_name(REGIONS("INCLUDE main EXCLUDE *"), "main"));
    CU_ASSERT_FALSE(excludes_name(REGIONS("EXCLUDE a main z INCLUDE main"), "main"));
    CU_ASSERT_TRUE(excludes_name(REGIONS("INCLUDE main") REGIONS("EXCLUDE main"), "main"));
    CU_ASSERT_FALSE(excludes(REGIONS("EXCLUDE f() INCLUDE MANGLED _Z1fv"), "f()", "_Z1fv", NULL));
    CU_ASSERT_FALSE(excludes(REGIONS("EXCLUDE MANGLED _Z1fv INCLUDE f*"), "f()", "_Z1fv", NULL));
}

TEST(mangled_patterns_see_the_symbol_until_the_next_action)
{
    CU_ASSERT_TRUE(excludes(REGIONS("EXCLUDE MANGLED a foo_"), "foo", "foo_", NULL));
    CU_ASSERT_FALSE(excludes(REGIONS("EXCLUDE MANGLED foo"), "foo", "foo_", NULL));
    CU_ASSERT_TRUE(excludes(REGIONS("EXCLUDE MANGLED foo"), "foo", "", NULL));
    CU_ASSERT_FALSE(excludes(REGIONS("EXCLUDE MANGLED a EXCLUDE foo_"), "foo", "foo_", NULL));
    CU_ASSERT_TRUE(excludes(REGIONS("EXCLUDE MANGLED a DEMANGLED foo"), "foo", "foo_", NULL));
}

TEST(an_excluded_file_takes_all_its_functions)
{
    const char *text = FILES("EXCLUDE */vendor/* INCLUDE */solver.c") REGIONS("INCLUDE f EXCLUDE g");
    CU_ASSERT_TRUE(excludes(text, "f", NULL, "/a/vendor/b/c.c"));
    CU_ASSERT_FALSE(excludes(text, "f", NULL, "/a/vendor/solver.c"));
    CU_ASSERT_TRUE(excludes(text, "g", NULL, "/a/vendor/solver.c"));
    CU_ASSERT_FALSE(excludes(FILES("EXCLUDE *"), "f", NULL, ""));

    struct filter *with = parsed(text), *without = parsed(FILES("") REGIONS("EXCLUDE *"));
    CU_ASSERT_TRUE(filter_has_file_rules(with));
    CU_ASSERT_FALSE(filter_has_file_rules(without));
    filter_free(with);
    filter_free(without);
}

TEST(files_act_alike_however_they_were_saved)
{
    const char *texts[] = {
        REGIONS("EXCLUDE a#b\n c\\ d # e\n"),
        "\xef\xbb\xbfSCOREP_REGION_NAMES_BEGIN\r\n\tEXCLUDE\ta #b\r\n c\\ d\r\nSCOREP_REGION_NAMES_END",
        "# caf\xe9\rSCOREP_REGION_NAMES_BEGIN\rEXCLUDE\302\240a # b\rc\\ d",
    };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        CU_ASSERT_TRUE(excludes_name(texts[i], "a"));
        CU_ASSERT_TRUE(excludes_name(texts[i], "c d"));
        CU_ASSERT_FALSE(excludes_name(texts[i], "b"));
    }
    CU_ASSERT_TRUE(excludes_name(REGIONS("EXCLUDE include"), "include"));
}

TEST(errors_name_the_line_and_the_cause)
{
    const char *cases[][2] = {
        {"\r\n\r\nEXCLUDE a", "f:3: expected INSTR_REGION_NAMES_BEGIN or INSTR_FILE_NAMES_BEGIN, found 'EXCLUDE'"},
        {REGIONS("a"), "f:2: expected EXCLUDE, INCLUDE or INSTR_REGION_NAMES_END, found 'a'"},
        {REGIONS("MANGLED a"), "f:2: expected EXCLUDE"},
        {FILES("EXCLUDE MANGLED a"), "f:2: expected a pattern, EXCLUDE, INCLUDE or INSTR_FILE_NAMES_END"},
        {REGIONS(FILES("")), "f:2: expected"},
        {REGIONS("INSTR_FILE_NAMES_END"), "f:2: expected"},
        {REGIONS("EXCLUDE a") "b", "f:4: expected"},
        {REGIONS("EXCLUDE a \\\r\n b"), "f:2: a backslash ends the line"},
        {"INSTR_REGION_NAMES_BEGIN EXCLUDE a\\", "f:1: a backslash ends the line"},
        {"instr_region_names_begin", "f:1: 'instr_region_names_begin' has lower-case letters"},
        {REGIONS("EXCLUDE *\ninclude main"), "f:3: 'include' has lower-case letters"},
        {REGIONS("EXCLUDE Mangled a"), "f:2: 'Mangled' has lower-case letters"},
        {REGIONS("EXCLUDE caf\xe9"), "f:2: the text is in another encoding"},
        {REGIONS("EXCLUDE \x1b[0m"), "f:2: a control character"},
    };
    struct problem problem;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        CU_ASSERT_PTR_NULL(filter_parse(cases[i][0], strlen(cases[i][0]), "f", &problem));
        CU_ASSERT_NSTRING_EQUAL(problem.text, cases[i][1], strlen(cases[i][1]));
    }
    CU_ASSERT_PTR_NULL(filter_parse("\xff\xfeI\0N\0", 6, "f", &problem));
    CU_ASSERT_PTR_NOT_NULL(strstr(problem.text, "UTF-16"));
}

TEST(unreadable_and_endless_files_are_refused)
{
    const char *cases[][2] = {{"/no/such", "No such file"}, {"/", "Is a directory"}, {"/dev/zero", "not text"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct problem problem;
        CU_ASSERT_PTR_NULL(filter_load(cases[i][0], &problem));
        CU_ASSERT_PTR_NOT_NULL(strstr(problem.text, cases[i][1]));
    }
}

TEST(a_written_pattern_matches_just_its_name)
{
    const char *names[] = {"int* f(char [3])", "operator!", "a#b",        "a\\",       "a?", "ab",
                           "EXCLUDE",          "mangled",   "two\nlines", "a\xc2\xa0", "*",  "é",
                           "next\xc2\x85line"};
    for (size_t written = 0; written < LENGTH(names); written++) {
        char text[128];
        FILE *out = fmemopen(text, sizeof text, "w");
        fputs("INSTR_REGION_NAMES_BEGIN EXCLUDE first\n", out);
        filter_write_pattern(out, names[written]);
        fclose(out);
        for (size_t i = 0; i < LENGTH(names); i++)
            CU_ASSERT_EQUAL(excludes_name(text, names[i]), i == written);
    }
}

TEST(a_hundred_thousand_names_are_told_from_as_many_others)
{
    enum { NAMES = 100000 };
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs("INSTR_REGION_NAMES_BEGIN EXCLUDE\n", out);
    for (int i = 0; i < NAMES; i++)
        fprintf(out, "MANGLED f%d\\*\n", 2 * i);
    fclose(out);
    struct filter *filter = parsed(text);
    int wrong = 0;
    for (int i = 0; i < 2 * NAMES; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%d*", i);
        wrong += filter_excludes(filter, name, NULL, NULL) != (i % 2 == 0);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    filter_free(filter);
    free(text);
}
