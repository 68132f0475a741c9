/* Showing a compiler other contents for some of the user's files, under their own names. So __FILE__, debug
 * information, dependency files and the search for included files stay as they are, and the files are never written.
 *
 * Clang    Has an option for it.
 * GCC      Runs its passes with preload.c's library, which opens a copy in place of the file.
 */
#pragma once

#include "build.h"

/* `text` goes before the byte at `offset`. */
struct insertion {
    const char *file;
    size_t offset;
    const char *text;
};

/* Insertions at one offset keep their order, and one that repeats another is made once. */
void overlay_insert(struct insertion insertion);

/* Why the compiler cannot be shown an overlay, or NULL. */
const char *overlay_obstacle(const struct build *build);

/* Writes the copies, gives the options that show them, and starts afresh. No insertions need no options. */
struct words overlay_take_options(const struct build *build);

/* After a compile with the last options taken: whether the compiler will have seen the copies. */
bool overlay_was_shown(const struct build *build);
