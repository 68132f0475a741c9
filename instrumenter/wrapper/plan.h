/* The commands that stand in for the user's one command, and running them.
 *
 * Each source gets a compile of its own, as its options depend on what is in it. A link is planned only after the
 * compiles have run, as its libraries depend on the objects' symbols.
 */
#pragma once

#include "build.h"

/* `given` are the compiler's arguments as the user wrote them. Both end the tool with the compiler's status. */
__attribute__((noreturn)) void plan_build(struct build *build, const struct words *given);
__attribute__((noreturn)) void plan_unchanged(const struct build *build, const struct words *given);
