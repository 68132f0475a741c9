/* The functions that a source and the user's headers define, and which of them get hooks.
 *
 * Short     No loop but small constant ones, no OpenMP directive, and no call but to short functions and helpers.
 * Left out  Short functions that are inline, static or templates; what the filter excludes; C functions of which
 *           the source has only an inline definition, as a hook would need their address; and the resolvers of ifuncs,
 *           which run before the loader has bound the hooks. In doubt, a function stays.
 */
#pragma once

#include "filter.h"
#include "parse.h"

/* A function is short up to this many iterations, counting nested loops and those of its callees. */
enum { MOST_SHORT_ITERATIONS = 64 };

struct call {
    const char *name;
    struct place definition; /* no file if the callee depends on a template's arguments */
    unsigned repeats;
};

/* What one compile asks for. */
struct selection {
    const struct build *build;
    const struct words *reading; /* the options with which to preprocess its sources */
    const struct filter *filter; /* or NULL */
    bool optimizes, leave_out_short;
};

enum verdict { KEPT, SHORT, FILTERED, INLINE_ONLY, RESOLVER };

struct function {
    CXCursor cursor;
    const char *name;     /* without scope or template arguments */
    const char *gcc_name; /* with scope, as GCC prints it, but with <> for template arguments */
    struct words symbols; /* mangled; of a template, those of the instances that the user's code names */
    const char *file;
    struct place place, start, end;
    bool is_template; /* or inside one */
    bool is_inline, is_static, always_inline;

    bool has_work;        /* a loop or an OpenMP directive of its own */
    bool doubtful;        /* libclang may have misread it */
    const char *why_kept; /* NULL while it looks short */
    unsigned iterations;  /* the most that one of its statements runs */
    ARRAY(struct call) calls;
    bool is_kept_anyway; /* whatever its statements are */
    ARRAY(CXCursor) instances;
    enum { UNSEEN, BEING_JUDGED, JUDGED } progress;
    enum verdict verdict;
};

struct survey {
    struct parsed parsed;
    ARRAY(struct function *) functions; /* sorted by name */
    struct words classes;               /* named like gcc_name */
    struct words argument_names;        /* types and constants that may be a template's arguments */
    struct words addressed_functions;   /* which may be a template's arguments too, */
    bool templates_take_functions;      /* if any template has such a parameter */
    struct words unseen_names;          /* of what may be functions that libclang did not see */
    struct words external_names;        /* of C functions that are declared extern or without inline */
    struct words resolvers;             /* what ifunc attributes name */
};

/* functions.c */
void survey_find_functions(struct survey *survey);
/* Adds the loops and calls of one instance of a template to `findings`. */
void survey_read_instance(struct survey *survey, struct function *findings, CXCursor instance);
/* The index of the first function with this name, or of where it would be. */
size_t survey_first_named(const struct survey *survey, const char *name);
bool is_function(CXCursor cursor);
bool is_class(CXCursor cursor);
const char *bare_name(CXCursor cursor);
/* A declaration as the compiler sees it: with attributes, and without macros or body. */
const char *declaration_text(CXCursor cursor);

/* symbols.c: finds the instances too. It needs a parse with those. */
void survey_find_symbols(struct survey *survey);

/* instances.c: whether a template looks long that takes a number; and, once its instances are found, going by them. */
bool survey_needs_instances(const struct survey *survey);
void survey_read_instances(struct survey *survey);
/* The class template `name` is part of the type of `user`. If with a large number, members whose callers may be out of
 * sight are not judged by their other instances. */
void note_class_instance(struct survey *survey, const char *name, CXCursor user, struct word_set *seen);

/* statements.c: what one statement or expression in `function` means for its being short. */
void note_call(const struct survey *survey, struct function *function, CXCursor call, unsigned repeats);
/* How often a loop's body runs, or 0 if that is not a small constant. A call of a standard algorithm is a loop too. */
unsigned loop_iterations(const struct survey *survey, CXCursor loop);

/* helpers.c: whether a function of a system header is known to be short. `file` may be NULL if it is not known. */
bool is_helper(const char *name, const char *file);
/* Whether it is one that passes once over the range of its first two arguments. */
bool is_algorithm(const char *name);

/* doubts.c */
void survey_find_doubts(struct survey *survey);
/* Whether any function holds that place. */
bool doubt_functions_at(struct survey *survey, CXFile file, size_t offset);
bool is_name_character(char character);
/* Whether libclang dropped something from the function without reporting an error there. */
bool has_lost_code(const struct survey *survey, const struct function *function);

/* conditionals.c: the doubts of a compiler that is not Clang. */
void survey_doubt_conditionals(struct survey *survey);

/* verdicts.c: `filter` may be NULL. */
void survey_judge(struct survey *survey, bool leave_out_short, const struct filter *filter);
/* For messages: a function with its file and line, and why one is left out. */
const char *function_label(const struct function *function);
const char *verdict_text(enum verdict verdict);
