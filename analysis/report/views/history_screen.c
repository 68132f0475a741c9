/* The history as small charts, one line each, over one axis of time. */
#include "history_view.h"

#include "formatting.h"
#include "phases.h"
#include "screen.h"

enum {
    LABEL_WIDTH = 26,
    NARROW_LABEL_WIDTH = 12,
    FIGURE_WIDTH = 16,
    MOST_CHART_WIDTH = 128,
    NARROW = 72,
    MOST_RANKS_SHOWN = 8,
    FEWEST_FUNCTIONS = 1
};

struct axis {
    const struct intervals *intervals;
    double from, to;
    size_t label_width, width;
};

static struct axis axis_of(const struct profile *profile)
{
    const struct intervals *intervals = intervals_of(profile);
    struct time_range range = selected_range(profile);
    struct axis axis = {intervals, range.from, smaller(range.to, intervals->items[intervals->count - 1].end),
                        screen_width() < NARROW ? NARROW_LABEL_WIDTH : LABEL_WIDTH, 0};
    axis.width = screen_width() - axis.label_width - FIGURE_WIDTH - 2;
    axis.width = axis.width < MOST_CHART_WIDTH ? axis.width : MOST_CHART_WIDTH;
    return axis;
}

enum series_kind { SUMS, LEVELS };

/* In each column, the sums' rate or the highest level. Gives the largest. */
static double to_columns(const struct axis *axis, const double *values, enum series_kind kind, double *columns)
{
    double step = (axis->to - axis->from) / (double)axis->width, largest = 0;
    for (size_t column = 0; column < axis->width; column++) {
        double from = axis->from + (double)column * step, *value = &columns[column];
        *value = 0;
        for (uint32_t i = 0; i < axis->intervals->count; i++) {
            double part = part_between(&axis->intervals->items[i], from, from + step);
            *value = kind == SUMS ? *value + part * values[i] / step : part > 0 ? larger(*value, values[i]) : *value;
        }
        largest = larger(largest, *value);
    }
    return largest;
}

static void print_chart(const struct axis *axis, const char *label, const double *columns, double top,
                        const char *figure)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t steps = LENGTH(bars) - 1;
    print_padded(label, axis->label_width);
    putchar(' ');
    for (size_t i = 0; i < axis->width; i++) {
        double share = smaller(1, ratio(columns[i], top));
        fputs(bars[share < 0.01 ? 0 : (size_t)larger(1, round(share * (double)steps))], stdout);
    }
    printf(" %*s\n", FIGURE_WIDTH, figure);
}

static double sum_over(const struct axis *axis, const double *values)
{
    double sum = 0;
    for (uint32_t i = 0; i < axis->intervals->count; i++)
        sum += part_between(&axis->intervals->items[i], axis->from, axis->to) * values[i];
    return sum;
}

static void print_axis(const struct axis *axis)
{
    const char *from = seconds_text(axis->from);
    print_styled(DIM,
                 text_of("%*s%s%*s", (int)axis->label_width + 1, "", from,
                         (int)(axis->width > strlen(from) ? axis->width - strlen(from) : 0), seconds_text(axis->to)));
    putchar('\n');
}

#define SERIES(values, axis, expression)                    \
    double values[MOST_REPORTED_INTERVALS] = {0};           \
    for (uint32_t i = 0; i < (axis)->intervals->count; i++) \
    (values)[i] = (expression)

/* A full bar is all threads' time. */
static void print_shares(const struct profile *profile, const struct axis *axis)
{
    double columns[MOST_CHART_WIDTH], all[MOST_REPORTED_INTERVALS] = {0};
    for (uint32_t i = 0; i < axis->intervals->count; i++)
        for (enum share share = 0; share < SHARE_COUNT; share++)
            all[i] += axis->intervals->items[i].shares[share];
    double threads = to_columns(axis, all, SUMS, columns);
    for (enum share share = 0; share < SHARE_COUNT; share++) {
        SERIES(seconds, axis, axis->intervals->items[i].shares[share]);
        double part = ratio(sum_over(axis, seconds), sum_over(axis, all));
        if (to_columns(axis, seconds, SUMS, columns) >= 0.05 * threads || part >= 0.005)
            print_chart(axis, share_words[share], columns, threads, percent_text(part));
    }
    SERIES(uncounted, axis, axis->intervals->items[i].shares[SHARE_NONE]);
    if (to_columns(axis, uncounted, SUMS, columns) > 0)
        print_chart(axis, profile->has_mpi ? "MPI's start, end" : "not recorded", columns, profile->rank_count, "");
}

static void print_steps(const struct profile *profile, const struct axis *axis)
{
    struct steps steps = phases_of(profile).steps;
    double columns[MOST_CHART_WIDTH], top = 0, width = (axis->to - axis->from) / (double)axis->width;
    for (size_t i = 0; i < axis->width; i++) {
        struct interval column = {.start = axis->from + (double)i * width, .end = axis->from + (double)(i + 1) * width};
        columns[i] = fmax(0, step_seconds_in(steps, &column));
        top = larger(top, columns[i]);
    }
    if (top > 0)
        print_chart(axis, "length of a step", columns, top, text_of("to %s", seconds_text(top)));
}

static void print_resources(const struct profile *profile, const struct axis *axis)
{
    static const char *const labels[BYTE_COUNTS] = {"MPI sent", "MPI received", "read", "written"};
    double columns[MOST_CHART_WIDTH];
    SERIES(memory, axis, axis->intervals->items[i].memory);
    double top = to_columns(axis, memory, LEVELS, columns);
    if (top > 0)
        print_chart(axis, "memory", columns, top, text_of("to %s", bytes_text(top)));
    for (enum byte_count count = 0; count < BYTE_COUNTS; count++) {
        SERIES(bytes, axis, axis->intervals->items[i].bytes[count]);
        top = to_columns(axis, bytes, SUMS, columns);
        if (top > 0 && is_worth_a_chart(profile, count))
            print_chart(axis, labels[count], columns, top, text_of("to %s/s", bytes_text(top)));
    }
}

/* In a large job a line stands for a block of ranks. */
static void print_ranks(const struct profile *profile, const struct axis *axis)
{
    uint32_t block = (profile->rank_count + MOST_RANKS_SHOWN - 1) / MOST_RANKS_SHOWN;
    print_wrapped("", 0, BOLD, "Time outside MPI");
    for (uint32_t first = 0; first < profile->rank_count; first += block) {
        uint32_t end = first + block < profile->rank_count ? first + block : profile->rank_count;
        double work[MOST_REPORTED_INTERVALS] = {0}, counted[MOST_REPORTED_INTERVALS] = {0}, columns[MOST_CHART_WIDTH];
        for (uint32_t rank = first; rank < end; rank++) {
            for (uint32_t i = 0; i < axis->intervals->count; i++) {
                const struct rank_interval *own = &row_of_rank(axis->intervals, rank)[i];
                work[i] += larger(0, own->counted - own->mpi);
                counted[i] += own->counted;
            }
        }
        to_columns(axis, work, SUMS, columns);
        print_chart(axis,
                    end - first > 1
                        ? text_of("ranks %u-%u", profile->ranks[first].number, profile->ranks[end - 1].number)
                        : text_of("rank %u", profile->ranks[first].number),
                    columns, end - first, percent_text(ratio(sum_over(axis, work), sum_over(axis, counted))));
    }
}

static void print_functions(const struct profile *profile, const struct axis *axis, const struct view_table *table)
{
    print_wrapped("", 0, BOLD, "Functions, by their self time");
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell *name = cell_at(table, row, HISTORY_FUNCTION_COLUMN);
        if (cell_at(table, row, 1)->number < 0.5 && row >= FEWEST_FUNCTIONS)
            continue;
        const struct function *function = profile->functions;
        while (function->name != name->text || function->brief != name->brief)
            function++;
        double seconds[MOST_REPORTED_INTERVALS], columns[MOST_CHART_WIDTH];
        function_series(profile, function, seconds);
        double top = to_columns(axis, seconds, SUMS, columns);
        print_chart(axis, screen_has_long_names() ? function->name : function->brief, columns, top,
                    text_of("~%s %5s", seconds_text(cell_at(table, row, 0)->number),
                            percent_text(cell_at(table, row, 1)->number / 100)));
    }
}

void print_history(const struct profile *profile, const struct tables *tables)
{
    struct axis axis = axis_of(profile);
    print_wrapped("", 0, BOLD, "History");
    print_axis(&axis);
    print_shares(profile, &axis);
    print_steps(profile, &axis);
    print_resources(profile, &axis);
    if (profile->has_mpi && profile->rank_count > 1) {
        putchar('\n');
        print_ranks(profile, &axis);
    }
    putchar('\n');
    print_functions(profile, &axis, tables->items[HISTORY_FUNCTIONS]);
    print_axis(&axis);
    if (tables->items[HISTORY_PHASES]->row_count) {
        putchar('\n');
        print_table(tables->items[HISTORY_PHASES]);
    }
    putchar('\n');
    print_wrapped(
        "", 0, DIM,
        text_of("%s A full bar is all of the time for a kind or a rank, and else the line's highest. --from and "
                "--to choose the seconds, and '--table intervals' has the numbers.",
                tables->items[HISTORY_INTERVALS]->note));
    if (tables->missing)
        print_wrapped("", 0, FAIR, tables->missing);
}
