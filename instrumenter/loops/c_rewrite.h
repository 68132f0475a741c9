/* The text that makes a region of a C or C++ loop: a block around it, with a variable whose cleanup ends the visit.
 * Every token keeps its line and its column. */
#pragma once

#include "c_tokens.h"
#include "loop.h"

struct c_file {
    CXFile file;
    const char *name;
    struct tokens tokens;
    bool cxx, gcc;
    const struct token *declarations; /* outside of any function, and before all loops */
};

/* `first` and `last` are the tokens that the block must enclose. */
void c_rewrite(struct loop *loop, const struct c_file *file, const struct token *first, const struct token *last);
