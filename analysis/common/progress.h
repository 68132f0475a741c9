/* A line on stderr that shows how far long work has come. It appears only on a terminal, and only once the work has
 * taken half a second. A call costs one reading of the clock. */
#pragma once

/* `done` runs from 0 to 1. */
void progress_show(const char *work, double done);

/* Clears the line. */
void progress_end(void);
