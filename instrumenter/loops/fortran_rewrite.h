/* The statements that make a region of a Fortran loop. They get lines of their own, and line markers keep the numbers
 * of the user's lines. */
#pragma once

#include "fortran_statements.h"
#include "loop.h"

struct fortran_loop {
    struct loop loop;
    const char *construct; /* "loop" or "!$omp do" */
    const struct fortran_file *file;
    bool fixed, has_blocks; /* the form, and whether the standard in force has the BLOCK construct */
};

/* Each is false if the place is in another file or comes out of a macro. The loop must then be left alone. */
bool fortran_enter_before(struct fortran_loop *loop, const struct statement *statement);
bool fortran_leave_after(struct fortran_loop *loop, const struct statement *statement);
/* `action` points into the statement's text, past any logical IF. */
bool fortran_leave_before(struct fortran_loop *loop, const struct statement *statement, const char *action);
