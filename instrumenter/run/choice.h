/* Which of the processes under instr-run is the one that the user wants measured. */
#pragma once

#include "program.h"

/* How a process came to be looked at. */
enum origin {
    ORIGIN_COMMAND, /* it was named to instr-run, or a launcher that was has replaced itself by it */
    ORIGIN_CHILD,
};

/* For a dynamic program, whose modules it reads. */
bool is_to_be_measured(struct program *program, enum origin origin);

/* Whether a script is in Python or its like. Its interpreter must then not be taken for the program. */
bool is_interpreted(const struct program *script);

/* Whether this process is the one of its job that gives messages. */
bool speaks_for_job(void);
