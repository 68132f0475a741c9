#include "options.h"

#include <string.h>
#include <unistd.h>

static const char help_start[] = "Usage: instr-report [VIEW] [OPTIONS] [--json | --csv | --html FILE] PATH\n"
                                 "       instr-report --diff [--fail-above PERCENT] [OPTIONS] OLD NEW\n"
                                 "       instr-report --scaling [--weak] [OPTIONS] PATH...\n"
                                 "Says where a run's time went, and what to do about it.\n"
                                 "PATH is an experiment directory, a .cubex or a .otf2 file.\n"
                                 "\n"
                                 "Views:\n";

static const char help_end[] =
    "\n"
    "  --html FILE           write one page with everything, which needs no network\n"
    "  --json, --csv         write for scripts, with all rows and whole names\n"
    "  --table NAME          only this table of the view; CSV holds one\n"
    "  --sort COLUMN         sort by a column, named as in --csv or by the start of that name\n"
    "  --top N               at most N rows a table; 0 is all\n"
    "  --ranks LIST          only these ranks, as in 0,4-7\n"
    "  --under NAME          only the subtrees of a function, or of a path such as solve/exchange\n"
    "  --function NAME       callers: whose callers to show\n"
    "  --depth N             tree: at most N levels\n"
    "  --min-percent P       tree: leave out paths below P percent (1 on the screen, else 0)\n"
    "  --from S, --to S      the seconds of the view history, or of the page's timeline\n"
    "  --long-names          neither shorten nor cut names\n"
    "  --diff                what changed between two runs, by call path\n"
    "  --fail-above PERCENT  exit with 1 if NEW takes more than PERCENT longer, or is not complete\n"
    "  --scaling             speed-up, efficiencies and the call paths that stop scaling\n"
    "  --weak                the runs' work grows with their threads\n"
    "  -h, --help            show this help\n"
    "  --version             show the version\n";

enum {
    OPTION_HTML = OPTION_OTHERS,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_TABLE,
    OPTION_SORT,
    OPTION_TOP,
    OPTION_FUNCTION,
    OPTION_DEPTH,
    OPTION_MIN_PERCENT,
    OPTION_LONG_NAMES,
    OPTION_DIFF,
    OPTION_FAIL_ABOVE,
    OPTION_SCALING,
    OPTION_WEAK,
};

static const char *help_text(void)
{
    const char *text = help_start;
    for (size_t i = 0; i < LENGTH(views); i++)
        text = text_of("%s  %-10s%s\n", text, views[i].name, views[i].description);
    return text_of("%s%s", text, help_end);
}

static void set_task(struct options *options, enum task task)
{
    if (options->task != TASK_VIEW && options->task != task)
        bad_usage("--html, --diff and --scaling exclude each other");
    options->task = task;
}

static void take_option(struct options *options, int option, char **arguments)
{
    switch (option) {
    case OPTION_HTML:
        set_task(options, TASK_PAGE);
        options->page_file = optarg;
        break;
    case OPTION_DIFF:
    case OPTION_SCALING:
        set_task(options, option == OPTION_DIFF ? TASK_DIFF : TASK_SCALING);
        break;
    case OPTION_JSON:
    case OPTION_CSV:
        if (options->format == (option == OPTION_JSON ? FORMAT_CSV : FORMAT_JSON))
            bad_usage("--json and --csv exclude each other");
        options->format = option == OPTION_JSON ? FORMAT_JSON : FORMAT_CSV;
        break;
    case OPTION_TABLE:
        options->table_key = optarg;
        break;
    case OPTION_SORT:
        options->sort_key = optarg;
        break;
    case OPTION_TOP:
        options->most_rows = count_argument("--top", optarg);
        options->most_rows = options->most_rows ? options->most_rows : SIZE_MAX;
        break;
    case OPTION_FUNCTION:
        options->view_options.function = optarg;
        break;
    case OPTION_DEPTH:
        options->view_options.depth = count_argument("--depth", optarg);
        break;
    case OPTION_MIN_PERCENT:
        options->view_options.least_share = number_argument("--min-percent", optarg, "%") / 100;
        break;
    case OPTION_LONG_NAMES:
        options->has_long_names = true;
        break;
    case OPTION_FAIL_ABOVE:
        options->fail_above = number_argument("--fail-above", optarg, "%") / 100;
        break;
    case OPTION_WEAK:
        options->view_options.is_weak_scaling = true;
        break;
    default:
        end_on_option(option, arguments, help_text());
    }
}

/* A lone word is the PATH if a file has that name, even if a view has it too. */
static void take_view(struct options *options)
{
    size_t found = 0;
    while (options->path_count && found < LENGTH(views) && strcmp(views[found].name, options->paths[0]) != 0)
        found++;
    if (options->path_count == 2 && found == LENGTH(views))
        bad_usage(access(options->paths[0], F_OK) == 0 ? "'%s' is no view; --diff and --scaling compare runs"
                                                       : "there is no view '%s'",
                  options->paths[0]);
    bool is_named = options->path_count && found < LENGTH(views) &&
                    (options->path_count > 1 || access(options->paths[0], F_OK) != 0);
    options->view_name = views[is_named ? found : 0].name;
    options->view = views[is_named ? found : 0].function;
    options->paths += is_named;
    options->path_count -= is_named;
    if (options->path_count != 1)
        bad_usage(options->path_count ? "one PATH is enough; --diff and --scaling compare runs"
                                      : "name an experiment directory or a .cubex file");
}

static void require(bool is_given, bool fits, const char *complaint)
{
    if (is_given && !fits)
        bad_usage("%s", complaint);
}

void parse_options(struct options *options, int count, char **arguments)
{
    const struct option known[] = {
        SELECTION_OPTIONS,
        VALUE_OPTION("html", OPTION_HTML),
        FLAG_OPTION("json", OPTION_JSON),
        FLAG_OPTION("csv", OPTION_CSV),
        VALUE_OPTION("table", OPTION_TABLE),
        VALUE_OPTION("sort", OPTION_SORT),
        VALUE_OPTION("top", OPTION_TOP),
        VALUE_OPTION("function", OPTION_FUNCTION),
        VALUE_OPTION("depth", OPTION_DEPTH),
        VALUE_OPTION("min-percent", OPTION_MIN_PERCENT),
        FLAG_OPTION("long-names", OPTION_LONG_NAMES),
        FLAG_OPTION("diff", OPTION_DIFF),
        VALUE_OPTION("fail-above", OPTION_FAIL_ABOVE),
        FLAG_OPTION("scaling", OPTION_SCALING),
        FLAG_OPTION("weak", OPTION_WEAK),
        STANDARD_OPTIONS,
    };
    *options = (struct options){.fail_above = NAN, .view_options.least_share = NAN};
    for (int option; (option = getopt_long(count, arguments, ":h", known, NULL)) != -1;)
        if (!take_selection_option(&options->selection, option, optarg))
            take_option(options, option, arguments);
    options->paths = arguments + optind;
    options->path_count = (size_t)(count - optind);
    if (options->task == TASK_DIFF || options->task == TASK_SCALING)
        options->view_name = options->task == TASK_DIFF ? "diff" : "scaling";
    else
        take_view(options);

    struct view_options *view = &options->view_options;
    bool is_page = options->task == TASK_PAGE;
    require(options->task == TASK_DIFF, options->path_count == 2, "--diff takes two experiments, OLD and NEW");
    require(options->task == TASK_SCALING, options->path_count >= 2, "--scaling takes two experiments or more");
    require(is_page, options->format == FORMAT_SCREEN, "--html, --json and --csv exclude each other");
    require(!isnan(options->fail_above), options->task == TASK_DIFF, "--fail-above goes with --diff");
    require(view->is_weak_scaling, options->task == TASK_SCALING, "--weak goes with --scaling");
    require(view->function, options->view == callers_view, "--function goes with the view 'callers'");
    require(view->depth || !isnan(view->least_share), options->view == tree_view,
            "--depth and --min-percent go with the view 'tree'");
    require(options->selection.from > 0 || options->selection.to > 0, is_page || options->view == history_view,
            "--from and --to go with --html or the view 'history'");
    require(options->table_key || options->sort_key || options->most_rows, !is_page,
            "--table, --sort and --top do not go with --html");
    if (isnan(view->least_share))
        view->least_share = options->format == FORMAT_SCREEN ? 0.01 : 0;
}
