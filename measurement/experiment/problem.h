/* Why something failed, in words for the user: it names the file or value and the cause, without a command's prefix
 * or a final newline. */
#pragma once

#include <stdbool.h>

struct problem {
    char text[1024];
};

/* Returns false, so that a failing function can end in `return fail(...)`. */
__attribute__((format(printf, 2, 3))) bool fail(struct problem *problem, const char *format, ...);
