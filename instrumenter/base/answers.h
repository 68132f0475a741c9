/* Questions to a compiler about itself. They cost as much as a small compile, and a build asks the same ones for each
 * source, so the answers are kept for a minute in the user's cache.
 *
 * Reuse    Only for the same command, executable, environment, working directory and host.
 * Failure  Without a cache that can be written, every question is asked.
 */
#pragma once

#include "process.h"

/* Like process_capture(), for a command that changes nothing and reads none of the user's sources. */
struct captured answer_to(const struct words *question);
