/* Where to look in a run that has no serious flaw. */
#include "search.h"

void find_dominant_code(struct search *search)
{
    const struct study *study = search->study;
    const struct function *top = NULL;
    for (const struct function *function = study->functions; function < study->functions + study->function_count;
         function++)
        if (function->activity == ACTIVITY_COMPUTATION && function->hottest_path != NO_ID &&
            (!top || function->self.sum > top->self.sum))
            top = function;
    if (!top)
        return;
    for (size_t i = 0; i < search->found.count; i++)
        if (search->found.items[i].seconds >= 2 * search->least_seconds ||
            study->paths[search->found.items[i].path].function == top)
            return;
    double seconds = top->self.sum / study->thread_slots;
    if (seconds >= 0.5 * study->run_seconds)
        report(search,
               (struct finding){
                   FINDING_DOMINANT_FUNCTION, top->hottest_path, seconds, text_of("%s dominates the run", top->brief),
                   text_of("It takes %s of all computation, in %s of %s each.",
                           percent_text(ratio(top->self.sum, study->shares[SHARE_COMPUTATION])),
                           counted(top->visits, "call"), seconds_text(ratio(top->self.sum, top->visits))),
                   "That is no flaw in itself, but tuning pays here first. Check its algorithm, its memory "
                   "access and whether the compiler vectorises it.",
                   .rank = NULL});
}
