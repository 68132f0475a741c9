#include "options.h"
#include "remarks.h"
#include "terminal.h"

#include <errno.h>
#include <string.h>

static bool show_score(const struct options *options, const struct experiment *experiment, const struct filter *filter,
                       struct problem *problem)
{
    struct score score;
    bool ok = score_profile(&score, experiment->profile, filter, options->counters, problem);
    if (ok) {
        warn_if_incomplete(experiment);
        sort_rows(score.regions, score.region_count, options->sort_key);
        print_groups(&score, options->sort_key);
        if (options->lists_regions)
            print_regions(&score, options->shows_mangled);
        print_remarks(stdout, experiment);
        ok = !options->generates_filter || generate_filter(&score, &options->criteria, problem);
    }
    score_free(&score);
    return ok;
}

static bool score_experiment(const struct options *options, struct problem *problem)
{
    struct filter *filter = options->filter_path ? filter_load(options->filter_path, problem) : NULL;
    if (options->filter_path && !filter)
        return false;
    struct experiment experiment;
    bool ok = experiment_open(&experiment, options->path, problem) && show_score(options, &experiment, filter, problem);
    experiment_close(&experiment);
    filter_free(filter);
    return ok;
}

int main(int count, char **arguments)
{
    struct options options = parse_options(count, arguments);
    struct problem problem;
    bool ok = score_experiment(&options, &problem);
    if ((fflush(stdout) != 0 || ferror(stdout)) && ok)
        ok = fail(&problem, "cannot write the output: %s", strerror(errno));
    if (!ok)
        complain(problem.text);
    return !ok;
}
