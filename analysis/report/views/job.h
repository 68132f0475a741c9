/* What the summary says of a job as a whole. */
#pragma once

#include "findings.h"
#include "table.h"

/* The members "job", "time", "efficiency", "overhead", "sampled" and "notes" of the summary's JSON, which the screen
 * and the page show as well. What was not recorded is null. The caller releases it. */
json_t *new_job_figures(const struct study *study);

/* Their numbers as a table, for CSV, with names such as "job.ranks". */
void add_figures(const json_t *figures, struct tables *tables);

void add_findings(const struct study *study, struct tables *tables);

/* The columns of that table. */
enum {
    FINDING_COLUMN_SECONDS,
    FINDING_COLUMN_PERCENT,
    FINDING_COLUMN_KIND,
    FINDING_COLUMN_SEVERITY,
    FINDING_COLUMN_TITLE,
    FINDING_COLUMN_PATH,
    FINDING_COLUMN_FUNCTION,
    FINDING_COLUMN_FILE,
    FINDING_COLUMN_LINE,
    FINDING_COLUMN_RANK,
    FINDING_COLUMN_EVIDENCE,
    FINDING_COLUMN_ADVICE,
    FINDING_COLUMN_VIEW,
};

/* The summary and the findings are prose on the screen, not tables. */
void print_summary(const struct study *study, const json_t *figures, const struct tables *tables);
void print_findings(const struct study *study, const struct view_table *findings, size_t in_full);
