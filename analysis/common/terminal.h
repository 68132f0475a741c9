/* Text from an experiment, on its way to a terminal. */
#pragma once

#include <stdio.h>

/* Writes text_cleaned(text), so that a name can neither steer the terminal nor start a line. */
void put_plain(FILE *out, const char *text);

/* Prints "<command>: <text>" on stderr. */
void complain(const char *text);
