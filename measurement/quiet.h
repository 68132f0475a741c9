/* Writing can raise SIGPIPE or SIGXFSZ, and either would end the program. Between these calls they are held back, and
 * those that our writes raised are discarded. errno is kept. */
#pragma once

#include <signal.h>

struct quiet {
    sigset_t mask, pending;
};

void quiet_begin(struct quiet *quiet);
void quiet_end(const struct quiet *quiet);
