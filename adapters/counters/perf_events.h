/* perf's events, by the names that the perf tool gives them. */
#pragma once

#include "source.h"

/* Sets `kind` and `code` to the event's type and configuration. False if there is no such name. */
bool perf_event_find(struct counter *counter);
const char *perf_event_name_at(size_t index);
