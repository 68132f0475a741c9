/* Tasks in a CUBE4 profile. A task's time stands twice: under TASKS, a child of the root whose time the root's own does
 * not hold, and in a *stub* without children where the task ran. */
#pragma once

#include "cubex.h"

/* The call path TASKS, or NO_ID. */
def_id tasks_path(const struct cubex *profile);

/* `tasks` is what tasks_path gave. */
bool is_task_stub(const struct cubex *profile, def_id tasks, def_id path);
