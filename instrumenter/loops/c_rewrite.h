/* The text that makes a region of a C or C++ loop: a block around it, with a variable whose cleanup ends the visit.
 *
 * GCC    Quotes the user's own file in its messages, but stops warning of misleading indentation after a #line. So the
 *        text goes to the end of a line, and gets a line of its own only where it would move a token.
 * Clang  Ignores #line in what its optimiser reports, but quotes lines as it reads them. So the text joins the user's
 *        lines, and gets its own only if a warning would quote it. */
#pragma once

#include "c_tokens.h"
#include "loop.h"

struct c_file {
    CXFile file;
    const char *name;
    const char *line_directive; /* "#line", or "#" in what is preprocessed already */
    struct tokens tokens;
    bool cxx, gcc;
    unsigned inclusions;
    const struct token *declarations; /* outside of any function, and before all loops */
};

/* `first` and `last` are the tokens that the block must enclose. */
void c_rewrite(struct loop *loop, const struct c_file *file, const struct token *first, const struct token *last);
