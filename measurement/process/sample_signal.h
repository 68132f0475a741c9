/* The sampler's signal. Its handler stays in place whatever the program asks for, and passes on what is no sample. */
#pragma once

#include <signal.h>
#include <stdbool.h>

bool signal_is_borrowed(int number);

/* What sigaction and signal do, on the action that the program believes to be in place. */
int borrowed_signal_action(const struct sigaction *action, struct sigaction *before);
sighandler_t borrowed_signal_handler(sighandler_t handler, unsigned flags);
