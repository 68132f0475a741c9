/* Each reads the experiment at `source` and writes the selected part of it. Failure ends the command. */
#pragma once

#include "selection.h"

#include <stdio.h>

/* One line for each call path: its names joined by ";", and its self time in microseconds. */
void export_folded(FILE *file, const char *source, const struct selection *selection, bool has_long_names);

/* The JSON trace event format, with a flow for each message. */
void export_perfetto(FILE *file, const char *source, const struct selection *selection, bool has_long_names);
