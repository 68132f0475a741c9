/* What the wrapper knows of the compilers' options. An option that is not listed is one word, and goes to every step.
 */
#pragma once

#include <stddef.h>

enum trait {
    VALUE = 1 << 0,         /* alone, it takes the next word as its value */
    JOINED = 1 << 1,        /* the name is a prefix: more may follow in the same word */
    QUERY = 1 << 2,         /* the compiler only prints something about itself */
    NO_CODE = 1 << 3,       /* it reads the sources, but makes no code of them */
    NO_LINK = 1 << 4,       /* it makes code, but does not link */
    OUTPUT = 1 << 5,        /* -o */
    LANGUAGE = 1 << 6,      /* -x */
    LINKER = 1 << 7,        /* of use only when linking */
    SIDE_OUTPUT = 1 << 8,   /* it writes or reads more files, whose names may depend on the output's */
    PARSER = 1 << 9,        /* it changes what the source means, and libclang understands it */
    PREDEFINES = 1 << 10,   /* it may change the compiler's own macros or include path */
    OPENMP = 1 << 11,       /* it turns OpenMP on */
    NO_OPENMP = 1 << 12,    /* and off again */
    STATIC = 1 << 13,       /* no shared library is loaded */
    RELOCATABLE = 1 << 14,  /* the link makes an object */
    OPTIMIZATION = 1 << 15, /* -O */
};

struct compiler_option {
    const char *name;
    unsigned traits;
};

/* Sorted by name. */
extern const struct compiler_option compiler_options[];
extern const size_t compiler_option_count;

/* The row that is `word`, or else the longest JOINED row that starts it, or else NULL. */
const struct compiler_option *compiler_option_find(const char *word);
