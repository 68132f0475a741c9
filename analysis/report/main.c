#include "formatting.h"
#include "history_view.h"
#include "json_and_csv.h"
#include "options.h"
#include "page.h"
#include "run_notes.h"
#include "screen.h"
#include "summary_view.h"
#include "terminal.h"
#include "trace_profile.h"

#include <string.h>

static void choose_table(struct tables *tables, const char *key)
{
    const char *keys[LENGTH(tables->items)];
    for (size_t i = 0; i < tables->count; i++) {
        if (strcmp(keys[i] = tables->items[i]->key, key) == 0) {
            *tables = (struct tables){.items = {tables->items[i]}, .count = 1, .missing = tables->missing};
            return;
        }
    }
    bad_usage("this view has no table '%s', only %s", key, list_text(keys, tables->count));
}

static bool sort_by_start(struct view_table *table, const char *start)
{
    if (sort_table(table, start))
        return true;
    for (size_t i = 0; i < table->column_count; i++)
        if (starts_with(table->columns[i].key, start))
            return sort_table(table, table->columns[i].key);
    return false;
}

static void sort_tables(const struct tables *tables, size_t first, const char *key)
{
    bool is_known = false;
    for (size_t i = first; i < tables->count; i++)
        is_known |= sort_by_start(tables->items[i], key);
    if (is_known)
        return;
    const struct view_table *table = tables->items[first ? first : tables->main];
    const char **keys = LASTING(const char *, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        keys[i] = table->columns[i].key;
    bad_usage("--sort knows no column '%s' here, only %s", key, list_text(keys, table->column_count));
}

/* The summary's findings stay as they are: --sort and --top are for its functions. */
static void arrange(const struct options *options, struct tables *tables)
{
    enum { SUMMARY_ROWS = 6, SCRIPT_SUMMARY_ROWS = 20, SCREEN_ROWS = 40, SHARED_SCREEN_ROWS = 12, TREE_ROWS = 200 };
    if (options->table_key)
        choose_table(tables, options->table_key);
    size_t first = options->view == summary_view && tables->count > 1;
    if (options->sort_key)
        sort_tables(tables, first, options->sort_key);
    for (size_t i = first; i < tables->count; i++) {
        size_t rows = tables->items[i]->is_tree ? TREE_ROWS : tables->count > 1 ? SHARED_SCREEN_ROWS : SCREEN_ROWS;
        if (options->view == history_view && tables->count == 1)
            rows = MOST_REPORTED_INTERVALS;
        if (options->format != FORMAT_SCREEN)
            rows = first && i == first ? SCRIPT_SUMMARY_ROWS : SIZE_MAX;
        else if (first)
            rows = SUMMARY_ROWS;
        cut_table(tables->items[i], options->most_rows ? options->most_rows : rows);
    }
}

static void print_tables(const struct tables *tables)
{
    size_t printed = 0;
    for (size_t i = 0; i < tables->count; i++) {
        const struct view_table *table = tables->items[i];
        if (!table->row_count)
            continue;
        fputs(printed++ ? "\n" : "", stdout);
        print_wrapped("", 0, BOLD, table->title);
        print_table(table);
        if (table->rows_cut)
            print_wrapped("", 0, DIM,
                          text_of("... and %s more; --top 0 shows all.", count_text((double)table->rows_cut)));
        if (table->note)
            print_wrapped("", 0, DIM, table->note);
    }
    if (tables->missing || !printed) {
        fputs(printed ? "\n" : "", stdout);
        print_wrapped("", 0, FAIR, tables->missing ? tables->missing : "There is nothing of this kind to show.");
    }
}

/* `profile` is NULL for a comparison, whose table of runs tells their status. */
static void print_for_people(const struct options *options, const struct profile *profile, const json_t *figures,
                             const struct tables *tables)
{
    screen_open(options->has_long_names);
    if (profile && options->view == summary_view && tables->count > 1) {
        print_summary(profile, figures, tables);
        return;
    }
    if (profile && !is_complete(&profile->experiment))
        print_wrapped("", 0, POOR, text_of("Status: %s", experiment_status(&profile->experiment)));
    if (profile && strcmp(tables->items[0]->key, "findings") == 0)
        print_findings(profile, tables->items[0], SIZE_MAX);
    else if (profile && options->view == history_view && tables->count > 1 && tables->items[0]->row_count)
        print_history(profile, tables);
    else
        print_tables(tables);
}

static void show(const struct options *options, const struct profile *profile, json_t *figures, struct tables *tables)
{
    arrange(options, tables);
    if (options->format == FORMAT_SCREEN) {
        print_for_people(options, profile, figures, tables);
    } else if (options->format == FORMAT_JSON) {
        json_auto_t *head = json_pack("{ss?}", "missing", tables->missing);
        if (profile)
            json_object_set_new(head, "status", json_clean_text(experiment_status(&profile->experiment)));
        json_object_update(head, figures);
        print_json(options->view_name, head, tables);
    } else {
        print_csv(tables->items[tables->main]);
        if (tables->missing && !tables->items[tables->main]->row_count)
            print_error(tables->missing);
    }
    finish_output();
}

static bool has_regressed(const struct options *options, struct profile *const *profiles, double growth)
{
    if (isnan(options->fail_above))
        return false;
    for (size_t i = 0; i < 2; i++)
        if (!is_complete(&profiles[i]->experiment))
            give_up("%s is %s, so its time proves nothing", profiles[i]->source,
                    experiment_status(&profiles[i]->experiment));
    if (growth > options->fail_above)
        print_error(text_of("regression: %s takes %.1f%% longer than %s; the limit is %g%%", profiles[1]->source,
                            100 * growth, profiles[0]->source, 100 * options->fail_above));
    return growth > options->fail_above;
}

int main(int count, char **arguments)
{
    static struct options options;
    parse_options(&options, count, arguments);
    struct profile **profiles = LASTING(struct profile *, options.path_count);
    for (size_t i = 0; i < options.path_count; i++) {
        struct experiment experiment = experiment_or_trace_open(options.paths[i]);
        add_device_times(&experiment, options.paths[i]);
        profiles[i] = profile_aggregate(options.paths[i], experiment, &options.selection);
        if (options.format != FORMAT_SCREEN || options.task == TASK_PAGE)
            warn_if_incomplete(&profiles[i]->experiment);
    }
    struct tables tables = {0};
    if (options.task == TASK_PAGE) {
        write_page(profiles[0], options.page_file);
    } else if (options.task == TASK_DIFF) {
        double growth = diff_view(profiles[0], profiles[1], &tables);
        show(&options, NULL, NULL, &tables);
        return has_regressed(&options, profiles, growth);
    } else if (options.task == TASK_SCALING) {
        scaling_view(profiles, options.path_count, &options.view_options, &tables);
        show(&options, NULL, NULL, &tables);
    } else {
        json_auto_t *figures = options.view == summary_view ? new_job_figures(profiles[0]) : NULL;
        options.view(profiles[0], &options.view_options, &tables);
        if (figures && options.format == FORMAT_CSV)
            add_figures(figures, &tables);
        show(&options, profiles[0], figures, &tables);
    }
    return 0;
}
