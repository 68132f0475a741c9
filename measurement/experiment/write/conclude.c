#include "conclude.h"

#include "collectives.h"
#include "cubex_write.h"
#include "layout.h"
#include "summary.h"
#include "trace_write.h"

struct conclusion {
    struct part *part;
    const struct transport *transport;
    const char *directory;
    struct problem *problem;
    struct unified unified;
};

static bool write_profile(struct conclusion *job)
{
    struct output output = {0};
    if (!job->transport->rank)
        output_open(&output, job->directory, FILE_PROFILE, job->problem);
    bool written = cubex_write(job->part, &job->unified, job->transport, output.file, job->problem);
    written = output_close(&output, written, job->problem);
    broadcast(job->transport, &written, sizeof written);
    return written;
}

/* The manifest comes last, as its status says that the rest is there. */
static bool write_summary(struct conclusion *job)
{
    struct manifest summary = {0};
    struct output output = {0};
    if (!job->transport->rank && (summary_make(job->part, &summary) || fail(job->problem, "out of memory")))
        output_open(&output, job->directory, FILE_RUN, job->problem);
    bool written =
        output_close(&output, run_json_write(job->part, &summary, job->transport, output.file), job->problem);
    if (written)
        remove_folder(job->directory, WORK_DIRECTORY);
    written = written && manifest_write(job->directory, &summary, job->problem);
    summary_free(&summary);
    broadcast(job->transport, &written, sizeof written);
    return written;
}

static bool write_files(struct conclusion *job)
{
    struct snapshot_process wanted = part_leader(job->part)->facts;
    broadcast(job->transport, &wanted, sizeof wanted);
    if (wanted.profiling && !write_profile(job))
        return false;
    bool has_trace =
        !wanted.tracing || trace_write(job->part, &job->unified, job->transport, job->directory, job->problem);
    if (!has_trace && !job->transport->rank)
        part_note(job->part, part_text(job->part, job->problem->text));
    return write_summary(job);
}

bool conclude(struct part *part, const struct transport *transport, const char *directory, struct problem *problem)
{
    struct problem unheard;
    struct conclusion job = {part, transport, directory, transport->rank ? &unheard : problem, {.row_count = 0}};
    bool written =
        (unify(part, transport, &job.unified) || fail(job.problem, "out of memory while merging the ranks' data")) &&
        write_files(&job);
    unified_free(&job.unified);
    return written;
}
