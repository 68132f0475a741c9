/* The tables of all views. */
#include "page.h"

#include "formatting.h"
#include "json_and_csv.h"
#include "summary_view.h"
#include "views.h"

#include <string.h>

enum { MOST_TABLE_ROWS = 500, MOST_THREAD_ROWS = 8192 };

struct links {
    const uint32_t *places; /* by path: its index in the page's tree */
    json_t *briefs;         /* by a function's whole name: the one that the tree shows */
};

/* Whether people are shown its column or not. One without a value if there is no such column. */
static struct cell cell_named(const struct view_table *table, size_t row, const char *key)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].key, key) == 0)
            return *cell_at(table, row, i);
    return TEXT(NULL);
}

/* [function, source] in forms that are the same in all tables, so that rows can link to each other; or null. */
static json_t *json_subject(const struct view_table *table, size_t row, const struct links *links)
{
    struct cell function = cell_named(table, row, "function"), file = cell_named(table, row, "file");
    function = function.text ? function : cell_named(table, row, "sampled_function");
    double line = cell_named(table, row, "line").number;
    struct cell source = file.text && line > 0 ? SOURCE(file.text, (uint32_t)line) : cell_named(table, row, "source");
    if (!function.text && !source.brief)
        return json_null();
    json_t *name = function.text ? json_incref(json_object_get(links->briefs, function.text)) : json_null();
    return json_pack("[oo]", name ? name : page_name(function.brief ? function.brief : function.text),
                     source.brief ? page_name(source.brief) : json_null());
}

/* A call path is given as its place in the tree. A row whose times are estimates ends in one more member. */
static json_t *json_table(const struct view_table *table, const struct links *links, bool is_prose)
{
    static const char *const types[] = {
        [CELL_TEXT] = "text",       [CELL_PATH] = "path",   [CELL_INDEX] = "index",     [CELL_COUNT] = "count",
        [CELL_SECONDS] = "seconds", [CELL_BYTES] = "bytes", [CELL_PERCENT] = "percent", [CELL_NUMBER] = "number"};
    json_t *columns = json_array(), *rows = json_array(), *subjects = json_array();
    for (size_t row = 0; row < table->row_count; row++) {
        json_array_append_new(rows, json_array());
        json_array_append_new(subjects, json_subject(table, row, links));
    }
    while (json_is_null(json_array_get(subjects, json_array_size(subjects) - 1)))
        json_array_remove(subjects, json_array_size(subjects) - 1);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!is_prose && !is_shown(table, i))
            continue;
        enum cell_type type = column->type == CELL_PATH ? CELL_TEXT : column->type; /* such as a file's name */
        for (size_t row = 0; row < table->row_count; row++) {
            const struct cell *cell = cell_at(table, row, i);
            type = cell->profile ? CELL_PATH : type;
            json_array_append_new(json_array_get(rows, row),
                                  cell->profile             ? json_integer(links->places[(def_id)cell->number])
                                  : cell->text && !is_prose ? page_name(cell->brief ? cell->brief : cell->text)
                                                            : json_cell(table, row, i, true));
        }
        json_array_append_new(columns, json_pack("{so so ss sb}", "key", json_clean_text(column->key), "title",
                                                 json_clean_text(column->title), "type", types[type], "isEstimate",
                                                 column->flags & ESTIMATED));
    }
    for (size_t row = 0; row < table->row_count; row++)
        if (cell_at(table, row, 0)->is_estimate)
            json_array_append_new(json_array_get(rows, row), json_true());
    return json_pack("{ss ss ss? so so so sI}", "key", table->key, "title", table->title, "note", table->note,
                     "columns", columns, "rows", rows, "subjects", subjects, "rowsCut", (json_int_t)table->rows_cut);
}

json_t *new_table_data(const struct profile *profile, const uint32_t *places)
{
    struct links links = {places, json_object()};
    for (uint32_t i = 0; i < profile->function_count; i++)
        json_object_set_new(links.briefs, profile->functions[i].name, page_name(profile->functions[i].brief));
    json_t *all = json_object();
    for (size_t i = 0; i < LENGTH(views); i++) {
        view_function *view = views[i].function;
        if (view == summary_view || view == tree_view || view == callers_view || view == history_view)
            continue;
        struct tables tables = {0};
        view(profile, &(struct view_options){0}, &tables);
        json_t *list = json_array();
        for (size_t k = 0; k < tables.count; k++) {
            cut_table(tables.items[k], view == ranks_view || view == threads_view ? MOST_THREAD_ROWS : MOST_TABLE_ROWS);
            json_array_append_new(list, json_table(tables.items[k], &links, view == findings_view));
        }
        json_object_set_new(all, views[i].name, json_pack("{so ss?}", "tables", list, "missing", tables.missing));
    }
    json_decref(links.briefs);
    return all;
}
