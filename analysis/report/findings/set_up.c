/* A flaw of the set-up weighs less in a longer run, so its finding says that it is one. */
#include "detection.h"

#include "phases.h"

void note_set_up(struct search *search)
{
    const struct profile *profile = search->profile;
    struct phases phases = phases_of(profile);
    if (!phases.steps.count)
        return;
    SCOPED double *before = new_seconds_between(profile, 0, phases.start),
                  *all = new_seconds_between(profile, 0, phases.end + profile->wall_seconds);
    for (struct finding *each = search->found.items; each < search->found.items + search->found.count; each++)
        if (sum_in(profile, each->path, before) > 0.8 * sum_in(profile, each->path, all))
            each->evidence = text_of("%s This is in the set-up, so a run of more steps loses a smaller share to it.",
                                     each->evidence);
}
