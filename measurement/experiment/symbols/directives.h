/* gfortran gives an OpenMP directive the number of its last line. Only the source tells where it begins. */
#pragma once

/* The first line of the Fortran directive that has `line`; `line` itself if there is none, or no such source file. */
unsigned directive_first_line(const char *file, unsigned line);
