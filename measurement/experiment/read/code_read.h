#pragma once

#include "cubex.h"
#include "machine_code.h"

/* Adds a profile's machine code, if it has any, as code_unpack does. Free `code` after a failure too. */
bool code_read(struct machine_code *code, const struct cubex *profile, uint32_t estimates, const struct mapping *ids,
               struct problem *problem);
