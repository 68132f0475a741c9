#include "summary_view.h"

#include "formatting.h"
#include "gaps.h"
#include "history_view.h"
#include "run_notes.h"
#include "screen.h"
#include "text.h"

#include <string.h>

enum { LABEL_WIDTH = 12, FINDING_INDENT = 10, NARROW = 72, WIDE = 80 };

static void print_job(const struct profile *profile, const json_t *job)
{
    uint32_t threads = 0, ranks = profile->rank_count, of_first = 0;
    bool are_alike = true;
    FOR_RANKS(rank, profile) {
        uint32_t own = 0;
        for (uint32_t i = 0; i < rank->thread_count; i++)
            own += profile->threads[rank->first_thread + i].role == THREAD_OWN;
        of_first = of_first ? of_first : own;
        are_alike &= own == of_first;
        threads += own;
    }
    const char *of_job = ranks < profile->job_ranks ? text_of("%u of %s", ranks, counted(profile->job_ranks, "rank"))
                                                    : counted(ranks, "rank");
    const char *size = !profile->has_mpi && profile->job_ranks == 1 ? counted(threads, "thread")
                       : threads == ranks                           ? of_job
                       : are_alike ? text_of("%s x %s", of_job, counted(of_first, "thread"))
                                   : text_of("%s with %s", of_job, counted(threads, "thread"));
    if (number_in(job, "devices") > 0)
        size = text_of("%s and %s", size, counted(number_in(job, "devices"), "device"));
    if (profile->worker_count)
        size = text_of("%s and %s", size, counted(profile->worker_count, "worker"));
    double uncounted = profile->wall_seconds - profile->run_seconds;
    print_wrapped("", 0, BOLD,
                  text_of("%s: %s on %s, %s%s", run_text(job, "program"), size,
                          counted(number_in(job, "hosts"), "host"), seconds_text(profile->run_seconds),
                          uncounted > profile->run_seconds / 100
                              ? text_of(" (and %s %s)", seconds_text(uncounted),
                                        profile->has_mpi ? "to start and end MPI" : "not recorded")
                              : ""));
    if (!is_complete(&profile->experiment))
        print_wrapped(
            "Status", LABEL_WIDTH, POOR,
            text_of("%s: the figures cover only a part of the run. The view 'ranks' tells how each rank ended.",
                    experiment_status(&profile->experiment)));
}

static void print_resources(const struct profile *profile, const json_t *job)
{
    const char *parts[3], *text = "";
    size_t count = 0;
    double read = number_in(job, "io_bytes_read"), written = number_in(job, "io_bytes_written");
    double joules = number_in(job, "energy_joules");
    if (number_in(job, "memory_bytes") > 0)
        parts[count++] = text_of("%s of memory%s", bytes_text(number_in(job, "memory_bytes")),
                                 profile->rank_count > 1
                                     ? text_of(", at most %s a rank", bytes_text(number_in(job, "most_memory_bytes")))
                                     : "");
    if (joules > 0)
        parts[count++] =
            text_of("%s J at %s W", number_text(joules), number_text(ratio(joules, profile->wall_seconds)));
    if (read + written > 0)
        parts[count++] = text_of("%s read, %s written", bytes_text(read), bytes_text(written));
    for (size_t i = 0; i < count; i++)
        text = text_of("%s%s%s", text, i ? "; " : "", parts[i]);
    if (count)
        print_wrapped("Resources", LABEL_WIDTH, PLAIN, text);
}

static void print_time(const json_t *time)
{
    const char *text = "";
    for (enum share share = 0; share < SHARE_COUNT; share++) {
        double percent = number_in(json_object_get(time, share_keys[share]), "percent");
        if (percent >= 0.05 || share == SHARE_COMPUTATION)
            text = text_of("%s%s%s %s", text, *text ? ", " : "", percent_text(percent / 100), share_words[share]);
        double in_kernel = number_in(json_object_get(time, share_keys[share]), "system_percent");
        if (in_kernel >= 2)
            text = text_of("%s (%s in the kernel)", text, percent_text(in_kernel / 100));
        double preempted = number_in(json_object_get(time, share_keys[share]), "preempted_percent");
        if (preempted >= 2)
            text = text_of("%s (%s preempted there)", text, percent_text(preempted / 100));
    }
    print_wrapped("Time", LABEL_WIDTH, PLAIN, text);
}

static void print_factor(const char *words, double factor)
{
    const double acceptable = 0.8, poor = 0.6;
    fputs(words, stdout);
    print_styled(factor >= acceptable ? GOOD : factor >= poor ? FAIR : POOR, text_of("%3.0f%%", 100 * factor));
}

static void print_factors(const char *label, struct factors factors)
{
    bool is_narrow = screen_width() < NARROW;
    print_styled(DIM, text_of("%-*s", LABEL_WIDTH, label));
    print_factor(is_narrow ? "" : "parallel ", factors.parallel);
    print_factor(is_narrow ? " = LB " : " = load balance ", factors.load_balance);
    print_factor(is_narrow ? " x comm " : " x communication ", factors.communication);
    putchar('\n');
}

static void print_efficiency(const struct profile *profile, const json_t *efficiency)
{
    if (isnan(profile->overall.parallel)) {
        if (profile->rank_count > 1 && profile->has_mpi && !isnan(profile->mpi.parallel))
            print_factors("MPI alone", profile->mpi);
    } else if (profile->thread_count > 1) {
        print_factors("Efficiency", profile->overall);
        if (profile->rank_count > 1 && profile->thread_count > profile->rank_count) {
            print_factors("  MPI", profile->mpi);
            print_factors(profile->largest_team > 1 ? "  OpenMP"
                          : profile->worker_count   ? "  workers"
                                                    : "  threads",
                          profile->openmp);
        }
    }
    if (profile->rank_count > 1 && number_in(efficiency, "serialisation") > 0) {
        print_styled(DIM, text_of("%-*s", LABEL_WIDTH, "  by trace"));
        print_factor(screen_width() < NARROW ? "ser. " : "MPI's communication = serialisation ",
                     number_in(efficiency, "serialisation"));
        print_factor(" x transfer ", number_in(efficiency, "transfer"));
        putchar('\n');
    }
}

static void print_devices(const struct profile *profile)
{
    const struct device_factors *factors = &profile->device_factors;
    double count = 0, seconds = 0, bytes = 0;
    for (size_t i = 0; i < profile->devices.count; i++) {
        const struct device *device = &profile->devices.items[i];
        count += device->kernels.count;
        seconds += device->kernels.seconds;
        bytes += device->copies.bytes[TO_DEVICE] + device->copies.bytes[FROM_DEVICE];
    }
    if (profile->devices.count)
        print_wrapped("Devices", LABEL_WIDTH, PLAIN,
                      text_of("%s for %s%s%s", counted(count, "kernel"), seconds_text(seconds),
                              bytes > 0 ? text_of(", %s copied", bytes_text(bytes)) : "",
                              profile->device_count < profile->devices.count
                                  ? "; ranks share them, and each one's use counts apart"
                                  : ""));
    if (!isnan(factors->parallel)) {
        bool is_narrow = screen_width() < WIDE;
        print_styled(DIM, text_of("%-*s", LABEL_WIDTH, "  in use"));
        print_factor("", factors->parallel);
        if (!isnan(factors->communication)) {
            print_factor(is_narrow ? " = LB " : " = load balance ", factors->load_balance);
            print_factor(is_narrow ? " x comm " : " x communication ", factors->communication);
            print_factor(is_narrow ? " x orch " : " x orchestration ", factors->orchestration);
        }
        putchar('\n');
    }
    if (profile->devices.count && !isnan(factors->offload)) {
        print_styled(DIM, text_of("%-*s", LABEL_WIDTH, "  offload"));
        print_factor("", factors->offload);
        puts(screen_width() < NARROW ? "" : " of the host's time is outside their runtime");
    }
}

static const char *fitted_name(const char *name, size_t width)
{
    const char *brief = short_name(name);
    for (const char *tighter; !screen_has_long_names() && strlen(brief) > width && (tighter = tighter_name(brief));)
        brief = tighter;
    return fitted(brief, width, false);
}

/* "" for no functions. */
static const char *naming(const char *start, const json_t *functions)
{
    enum { MOST_NAMES = 3 };
    const char *names[MOST_NAMES + 1];
    size_t count = json_array_size(functions), named = 0, seen = 0;
    for (; seen < count && named < MOST_NAMES; seen++) {
        names[named] = fitted_name(json_string_value(json_array_get(functions, seen)), 30);
        named += !named || strcmp(names[named], names[named - 1]) != 0; /* overloads */
    }
    if (count > seen)
        names[named++] = text_of("%zu more", count - seen);
    return count ? text_of(" %s: %s.", start, list_text(names, named)) : "";
}

/* Its interpreter has no way to stop reporting a function's calls, or to run them as fast as it does unobserved. */
static bool is_python_311(const struct profile *profile)
{
    return starts_with(run_text(json_object_get(profile->ranks->details, "python"), "version"), "3.11.");
}

static void print_overhead(const struct profile *profile, const json_t *overhead)
{
    double share = number_in(overhead, "estimated_percent") / 100, writing = number_in(overhead, "writing_seconds");
    double during = number_in(overhead, "estimated_seconds") - writing;
    bool distorts = during > 0.1 * profile->run_seconds;
    print_wrapped(
        "Overhead", LABEL_WIDTH, distorts ? POOR : PLAIN,
        text_of(
            "%s, estimated%s.%s%s%s%s%s", share < 0.001 ? "under 0.1%" : text_of("about %s", percent_text(share)),
            share >= 0.01 && writing > during ? text_of(", mostly %s of writing at the end", seconds_text(writing))
                                              : "",
            distorts ? " That distorts the figures; 'instr-score -g' makes a filter." : "",
            is_python_311(profile) && json_array_size(json_object_get(overhead, "throttled"))
                ? " Python 3.11 stays slower at throttled and filtered calls, which is not in this figure; 3.12 does "
                  "not."
                : "",
            json_is_true(json_object_get(overhead, "hooks_precede_optimisation"))
                ? " Hooks went in before optimisation, and what they kept it from doing is not in this figure."
                : "",
            naming("Kept from being inlined, at a cost that is not in this figure",
                   json_object_get(overhead, "out_of_line")),
            naming(profile->estimates ? "Throttled, so timed by samples" : "Throttled, so timed as part of the caller",
                   json_object_get(overhead, "throttled"))));
}

/* Without estimates the table books the time of throttled, inlined and library functions to their callers. */
static void print_samples(const json_t *sampled)
{
    const char *text = "";
    FOR_LIST(function, sampled)
        text = text_of("%s%s%s %s", text, *text ? ", " : "", percent_text(number_in(function, "percent") / 100),
                       fitted_name(run_text(function, "function"), 40));
    if (*text)
        print_wrapped("By samples", LABEL_WIDTH, PLAIN, text);
}

static void print_finding(const struct view_table *findings, size_t row, bool in_full)
{
    const struct cell *cells = cell_at(findings, row, 0);
    const char *cost = cells[FINDING_COLUMN_SECONDS].number > 0
                           ? text_of(": ~%s (%s)", seconds_text(cells[FINDING_COLUMN_SECONDS].number),
                                     percent_text(cells[FINDING_COLUMN_PERCENT].number / 100))
                           : "";
    print_wrapped(text_of("%zu.", row + 1), 3, in_full ? BOLD : PLAIN,
                  text_of("%s%s", cells[FINDING_COLUMN_TITLE].text, cost));
    if (!in_full)
        return;
    const char *file = cells[FINDING_COLUMN_FILE].text;
    double line = cells[FINDING_COLUMN_LINE].number;
    const char *source = file ? source_text(file, isnan(line) ? 0 : (uint32_t)line) : "";
    const char *path = keep(new_cell_text(&cells[FINDING_COLUMN_PATH], !screen_has_long_names()));
    if (*source && !strstr(path, source))
        path = text_of("%s (%s)", path, source);
    print_wrapped("   Where", FINDING_INDENT, PLAIN, fitted(path, 2 * (screen_width() - FINDING_INDENT) - 20, true));
    print_wrapped("   Why", FINDING_INDENT, PLAIN, cells[FINDING_COLUMN_EVIDENCE].text);
    print_wrapped("   Next", FINDING_INDENT, PLAIN, cells[FINDING_COLUMN_ADVICE].text);
}

void print_findings(const struct profile *profile, const struct view_table *findings, size_t in_full)
{
    if (!findings->row_count) {
        bool has_gaps = profile->gaps & ~GAP(SYMBOLS);
        print_wrapped("", 0, has_gaps ? FAIR : GOOD,
                      text_of("No findings%s: %s.",
                              profile->selection->subtree       ? " in this subtree"
                              : profile->selection->ranks.count ? " on these ranks"
                                                                : "",
                              has_gaps ? "but a part of the job was not measured, and flaws may lie there"
                                       : "no known flaw costs 5% of the run and 10 ms or more"));
        return;
    }
    print_wrapped("", 0, DIM, "Findings, by the run time that could be won (~ marks an estimate)");
    for (size_t row = 0; row < findings->row_count; row++)
        print_finding(findings, row, row < in_full);
}

static const char *shell_word(const char *word)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    print_shell_word(stream, word);
    require_memory(fclose(stream) == 0);
    return keep(text);
}

void print_summary(const struct profile *profile, const json_t *figures, const struct tables *tables)
{
    enum { FINDINGS_IN_FULL = 3, MOST_FINDINGS = 6, MOST_NOTES = 3 };
    print_job(profile, json_object_get(figures, "job"));
    print_resources(profile, json_object_get(figures, "job"));
    print_time(json_object_get(figures, "time"));
    if (profile->waiting_for_workers > profile->run_seconds / 100)
        print_wrapped(
            "", LABEL_WIDTH, DIM,
            text_of("without the %s for which threads wait for workers", seconds_text(profile->waiting_for_workers)));
    print_efficiency(profile, json_object_get(figures, "efficiency"));
    print_devices(profile);
    const char *phases = phases_text(json_object_get(figures, "phases"));
    if (*phases)
        print_wrapped("Phases", LABEL_WIDTH, PLAIN, phases);
    print_overhead(profile, json_object_get(figures, "overhead"));
    for (size_t i = 0; i < profile->unmeasured.count; i++)
        print_wrapped("Unmeasured", LABEL_WIDTH, FAIR,
                      text_of("%s %s", profile->unmeasured.items[i].what, profile->unmeasured.items[i].advice));
    const json_t *notes = json_object_get(figures, "notes");
    for (size_t i = 0; i < json_array_size(notes) && i < MOST_NOTES; i++)
        print_wrapped("Note", LABEL_WIDTH, FAIR, json_string_value(json_array_get(notes, i)));
    if (json_array_size(notes) > MOST_NOTES)
        print_wrapped("Note", LABEL_WIDTH, FAIR, "MANIFEST.md has more notes.");
    putchar('\n');
    print_table(tables->items[1]);
    if (!profile->estimates)
        print_samples(json_object_get(figures, "sampled"));
    putchar('\n');
    struct view_table *findings = tables->items[0];
    cut_table(findings, MOST_FINDINGS);
    print_findings(profile, findings, FINDINGS_IN_FULL);
    putchar('\n');
    const char *view = findings->row_count > FINDINGS_IN_FULL ? "findings"
                       : findings->row_count                  ? cell_at(findings, 0, FINDING_COLUMN_VIEW)->text
                       : profile->devices.count               ? "gpu"
                                                              : "tree";
    print_wrapped("More", 6, DIM, text_of("instr-report %s %s", view, shell_word(profile->source)));
    print_wrapped("", 6, DIM, text_of("instr-report --html report.html %s", shell_word(profile->source)));
}
