#include "options.h"
#include "results.h"

#include "command_line.h"
#include "layout.h"
#include "output.h"
#include "progress.h"
#include "terminal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOG_INTERVAL = 10 /* s */ };

static struct {
    double expected, before; /* records in all passes, and in those that are over */
    time_t next_line;        /* 0 on a terminal */
} work;

/* Under mpirun and in batch jobs stderr is no terminal, and gets a whole line now and then. */
static void show_progress(uint64_t records)
{
    double done = ratio(work.before + (double)records, work.expected);
    progress_show("analysing", done);
    if (work.next_line && time(NULL) >= work.next_line) {
        work.next_line = time(NULL) + LOG_INTERVAL;
        complain(text_of("%.0f%% done", 100 * smaller(done, 1)));
    }
}

static void run_passes(struct analysis *analysis, struct program *program, const struct crew *crew,
                       struct scenarios *scenarios)
{
    for (def_id location = 0; location < program->location_count; location++)
        work.expected += (double)program->trace.event_counts[location] * (1 + scenarios->is_surveying);
    work.next_line = isatty(STDERR_FILENO) ? 0 : time(NULL) + LOG_INTERVAL;
    struct supply *supply = supply_open(program, crew);
    if (scenarios->is_surveying) {
        analyse(analysis, program, supply, scenarios, show_progress);
        work.before = (double)analysis->counts.records;
        analysis_free(analysis);
        scenarios_end_survey(scenarios, program);
    }
    analyse(analysis, program, supply, scenarios, show_progress);
    supply_close(supply);
    progress_end();
}

static void print_findings(FILE *file, const void *findings)
{
    json_dumpf(findings, file, JSON_COMPACT | JSON_REAL_PRECISION(14));
    fputc('\n', file);
}

static bool report(const struct analysis *analysis, const struct options *options, const char *directory,
                   struct problem *problem)
{
    struct results results = results_of(analysis);
    json_t *findings = findings_of(&results);
    if (options->prints_json)
        print_findings(stdout, findings);
    else
        print_summary(stdout, findings);
    bool written = write_trace_profile(&results, directory, problem) &&
                   write_file(directory, FILE_TRACE_STATISTICS, print_statistics, &results, problem) &&
                   write_file(directory, FILE_ANALYSIS, print_findings, findings, problem);
    if (written && !options->prints_json) {
        fputs("\nWrote " FILE_ANALYSIS ", " FILE_TRACE_PROFILE " and " FILE_TRACE_STATISTICS " in ", stdout);
        put_plain(stdout, directory);
        fputc('\n', stdout);
    }
    json_decref(findings);
    free(results.paths);
    return written;
}

/* Before the work, which may be long. */
static bool prepare_directory(const char *directory, struct problem *problem)
{
    char *path = keep(strdup(directory));
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    if ((mkdir(directory, 0777) != 0 && errno != EEXIST) || access(text_of("%s/.", directory), W_OK | X_OK) != 0)
        return fail(problem, "cannot write in '%s': %s; -o DIR puts the results elsewhere", directory, strerror(errno));
    return true;
}

static bool lead(struct program *program, const struct crew *crew, const struct options *options,
                 struct problem *problem)
{
    const char *directory = options->output_directory ? options->output_directory : program->trace.directory;
    struct scenarios scenarios;
    bool ok =
        scenarios_prepare(&scenarios, &options->wishes, program, problem) && prepare_directory(directory, problem);
    if (ok) {
        struct analysis *analysis = NEW(struct analysis, 1);
        run_passes(analysis, program, crew, &scenarios);
        ok = analysis->counts.records
                 ? report(analysis, options, directory, problem)
                 : fail(problem, "%s: the events of every location are missing", program->trace.anchor);
        analysis_free(analysis);
        free(analysis);
    }
    scenarios_free(&scenarios);
    return ok;
}

int main(int count, char **arguments)
{
    struct options options = parse_options(count, arguments);
    struct crew crew;
    struct program program;
    struct problem problem;
    bool ok = true;
    if (crew_join(&crew)) {
        bool is_ready = crew.rank || trace_recover_if_dead(options.path, &problem);
        crew_wait_for_first(&crew);
        bool is_open = is_ready && program_open(&program, options.path, &problem);
        bool is_sound = crew_all_sound(&crew, is_open, &problem);
        if (crew.rank) {
            supply_serve(is_open ? &program : NULL, &crew);
        } else {
            ok = is_open && is_sound && lead(&program, &crew, &options, &problem);
            supply_dismiss(&crew);
        }
        if (is_open)
            program_close(&program);
    }
    finish_output();
    if (!ok)
        complain(problem.text);
    crew_leave(&crew);
    free(options.wishes.changes.items);
    return !ok;
}
