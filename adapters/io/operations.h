/* One call of the program's on a file: a visit, bytes for its call path and its file, and events in the trace. */
#pragma once

#include "descriptors.h"

/* One for each function, in static memory. */
struct call {
    const char *name, *family;
    enum action action;
    _Atomic instr_region region;
};

struct operation {
    const struct call *call; /* NULL if it is not recorded */
    struct file *file;
    instr_handle handle;
    uint64_t start;
};

struct operation operation_begin(struct call *call, int number);
void operation_end(const struct operation *operation, int64_t bytes); /* a failure's are negative */

/* `code` is where the call returns to. `number` is negative after a failure. */
struct opening {
    struct operation operation;
    bool is_followed;
};

struct opening opening_begin(struct call *call, const void *code);
void opening_end(const struct opening *opening, int number);

/* The descriptor is forgotten first, as another thread may be given its number at once. Ends by operation_end. */
struct operation closing_begin(struct call *call, int number);
