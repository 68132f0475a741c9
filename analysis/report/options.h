#pragma once

#include "views.h"

enum task { TASK_VIEW, TASK_PAGE, TASK_DIFF, TASK_SCALING };
enum format { FORMAT_SCREEN, FORMAT_JSON, FORMAT_CSV };

struct options {
    enum task task;
    enum format format;
    const char *view_name;
    view_function *view;
    const char *page_file, *table_key, *sort_key;
    char **paths;
    size_t path_count;
    struct selection selection;
    struct view_options view_options;
    size_t most_rows;  /* 0 if it was not given */
    double fail_above; /* a share; NaN if it was not given */
    bool has_long_names;
};

/* Ends the command after --help, --version and bad usage. */
void parse_options(struct options *options, int count, char **arguments);
