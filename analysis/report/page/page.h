/* The HTML page: share/report's files and one experiment's data, in one file. */
#pragma once

#include "study.h"

void write_page(const struct study *study, const char *file);
