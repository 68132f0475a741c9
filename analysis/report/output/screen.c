#include "screen.h"

#include "formatting.h"
#include "text.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { PIPE_WIDTH = 100, LEAST_WIDTH = 40, GAP = 2, LEAST_TEXT = 12, GOOD_TEXT = 32, MOST_INDENT = 40 };
#define ELLIPSIS "..."

static struct {
    size_t width;
    bool has_colour, has_long_names;
} screen;

void screen_open(bool long_names)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const char *columns = getenv("COLUMNS"), *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    struct winsize size = {0};
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0)
        width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : PIPE_WIDTH;
    screen.width = width < LEAST_WIDTH ? LEAST_WIDTH : (size_t)width;
    screen.has_colour =
        isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") != 0;
    screen.has_long_names = long_names;
}

size_t screen_width(void)
{
    return screen.width;
}

bool screen_has_long_names(void)
{
    return screen.has_long_names;
}

static void print_clean(enum style style, const char *text, size_t size)
{
    static const char *const codes[] = {[BOLD] = "1", [DIM] = "2", [GOOD] = "32", [FAIR] = "33", [POOR] = "1;31"};
    if (screen.has_colour && style != PLAIN)
        printf("\033[%sm%.*s\033[0m", codes[style], (int)size, text);
    else
        fwrite(text, 1, size, stdout);
}

void print_styled(enum style style, const char *text)
{
    text = keep(text_cleaned(text));
    print_clean(style, text, strlen(text));
}

/* Steps over one character, and gives its width. */
static size_t step(const char **text)
{
    wchar_t character;
    int size = (unsigned char)**text < 0x80 ? 0 : mbtowc(&character, *text, MB_CUR_MAX);
    int width = size > 0 ? wcwidth(character) : 1;
    *text += size > 0 ? size : 1;
    return width < 0 ? 1 : (size_t)width;
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    while (*text)
        width += step(&text);
    return width;
}

/* The end of the longest start of `text` that fits. */
static const char *end_of_fit(const char *text, size_t width)
{
    size_t used = 0;
    for (const char *next = text; *next && (used += step(&next)) <= width;)
        text = next;
    return text;
}

const char *fitted(const char *text, size_t width, bool keeps_end)
{
    text = keep(text_cleaned(text));
    size_t whole = width_of(text), room = width - strlen(ELLIPSIS);
    if (whole <= width || screen.has_long_names)
        return text;
    if (!keeps_end)
        return text_of("%.*s" ELLIPSIS, (int)(end_of_fit(text, room) - text), text);
    while (whole > room)
        whole -= step(&text);
    const char *whole_names = strstr(text, " > ");
    return text_of(ELLIPSIS "%s", whole_names ? whole_names : text);
}

void print_wrapped(const char *label, size_t indent, enum style style, const char *text)
{
    enum { READABLE_WIDTH = 120 };
    size_t room = (screen.width < READABLE_WIDTH ? screen.width : READABLE_WIDTH) - indent;
    for (const char *next = keep(text_cleaned(text)); *next || *label; next += strspn(next, " "), label = "") {
        const char *end = end_of_fit(next, room), *blank = *end ? memrchr(next, ' ', end - next + 1) : NULL;
        end = blank && blank > next ? blank : end;
        print_clean(style == BOLD ? BOLD : DIM, label, strlen(label));
        printf("%*s", (int)(indent - strlen(label)), "");
        print_clean(style, next, end - next);
        putchar('\n');
        next = end;
    }
}

static const char *cell_text(const struct view_table *table, size_t row, size_t index)
{
    const struct column *column = &table->columns[index];
    const struct cell *cell = cell_at(table, row, index);
    if (holds_text(column)) {
        SCOPED char *text = new_cell_text(cell, !screen.has_long_names);
        const char *clean = text ? keep(text_cleaned(text)) : "";
        int depth = column->flags & INDENTED ? (int)cell_at(table, row, 0)->number : 0;
        return depth > MOST_INDENT / 2 ? text_of("%*d %s", MOST_INDENT - 1, depth, clean)
               : depth                 ? text_of("%*s%s", 2 * depth, "", clean)
                                       : clean;
    }
    if (isnan(cell->number))
        return "";
    const char *sign = column->flags & SIGNED && cell->number > 0 ? "+" : "";
    double number = fabs(cell->number) < 1e-12 ? 0 : cell->number;
    switch (column->type) {
    case CELL_INDEX:
        return text_of("%.0f", number);
    case CELL_COUNT:
        return text_of("%s%s", sign, count_text(number));
    case CELL_SECONDS:
        return text_of("%s%s%s", cell->is_estimate && !(column->flags & ESTIMATED) ? "~" : "", sign,
                       seconds_text(number));
    case CELL_BYTES:
        return bytes_text(number);
    case CELL_PERCENT:
        return text_of("%s%.1f%%", sign, number);
    default:
        return number_text(number);
    }
}

static size_t total_width(const struct view_table *table, const size_t *widths, size_t most_text)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (widths[i])
            total += GAP + (holds_text(&table->columns[i]) && widths[i] > most_text ? most_text : widths[i]);
    return total - GAP;
}

/* Optional columns go first, then the longest texts are cut, and at last numbers go, from the right. */
static void fit_columns(const struct view_table *table, size_t *widths)
{
    for (size_t i = table->column_count; i-- && total_width(table, widths, GOOD_TEXT) > screen.width;)
        if (table->columns[i].flags & OPTIONAL)
            widths[i] = 0;
    for (size_t i = table->column_count; i-- && total_width(table, widths, LEAST_TEXT) > screen.width;)
        if (!holds_text(&table->columns[i]))
            widths[i] = 0;
    size_t most_text = screen.width < 1000 ? screen.width : 1000;
    while (most_text > LEAST_TEXT / 2 && total_width(table, widths, most_text) > screen.width)
        most_text--;
    for (size_t i = 0; i < table->column_count; i++)
        if (holds_text(&table->columns[i]) && widths[i] > most_text)
            widths[i] = most_text;
}

static const char *tightened(const char *name, size_t width)
{
    while (width_of(name) > width && tighter_name(name))
        name = tighter_name(name);
    return name;
}

/* A construct is known by its function, which comes last. */
void print_padded(const char *name, size_t width)
{
    name = fitted(screen.has_long_names ? name : tightened(name, width), width, starts_with(name, "!$omp"));
    printf("%s%*s", name, (int)(width_of(name) < width ? width - width_of(name) : 0), "");
}

/* A call path loses its start. Its last two names are kept from their own starts, or only a template's arguments, or
 * a call without its caller, would be left. */
static const char *fitted_path(const char *path, size_t width)
{
    const char *const cut = ELLIPSIS " > ", *last = path, *before = NULL;
    for (const char *next; (next = strstr(last, " > ")); last = next + strlen(" > "))
        before = last;
    if (width_of(path) <= width || width < 2 * strlen(cut))
        return path;
    size_t room = width - (before ? strlen(cut) : 0), used = width_of(last) + strlen(" > ");
    if (!before || used + LEAST_TEXT > room)
        return text_of("%s%s", before ? cut : "", fitted(tightened(last, room), room, false));
    const char *caller = text_of("%.*s", (int)(last - before - strlen(" > ")), before);
    const char *tight = fitted(tightened(caller, room - used), room - used, false);
    return width_of(caller) <= room - used ? path : text_of("%s%s > %s", before == path ? "" : cut, tight, last);
}

/* What tells two long names apart is seldom at their start. */
static void tighten_names(const struct view_table *table, const char **texts, const size_t *widths)
{
    for (size_t row = 0; row < table->row_count; row++)
        for (size_t i = 0; i < table->column_count; i++) {
            const char **text = &texts[(row + 1) * table->column_count + i];
            const struct cell *cell = cell_at(table, row, i);
            if (widths[i] && (cell->profile || cell->brief))
                *text = cell->profile ? fitted_path(*text, widths[i]) : tightened(*text, widths[i]);
        }
}

static void print_line(const struct view_table *table, const char *const *texts, const size_t *widths, enum style style)
{
    size_t blanks = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!widths[i])
            continue;
        bool is_text = holds_text(&table->columns[i]);
        const char *text = is_text ? fitted(texts[i], widths[i], table->columns[i].type == CELL_PATH) : texts[i];
        size_t padding = widths[i] - width_of(text);
        blanks += is_text ? 0 : padding;
        if (*text) {
            printf("%*s", (int)blanks, "");
            print_clean(style, text, strlen(text));
            blanks = 0;
        }
        blanks += GAP + (is_text ? padding : 0);
    }
    putchar('\n');
}

void print_table(const struct view_table *table)
{
    size_t columns = table->column_count, *widths = NEW(size_t, columns);
    SCOPED const char **texts = NEW(const char *, (table->row_count + 1) * columns);
    for (size_t i = 0; i < columns; i++) {
        const struct column *column = &table->columns[i];
        for (size_t line = 0, is_wanted = is_shown(table, i); is_wanted && line <= table->row_count; line++) {
            const char *text = texts[line * columns + i] =
                line ? cell_text(table, line - 1, i)
                     : keep(text_cleaned(text_of("%s%s", column->flags & ESTIMATED ? "~" : "", column->title)));
            widths[i] = width_of(text) > widths[i] ? width_of(text) : widths[i];
        }
    }
    if (!screen.has_long_names) {
        fit_columns(table, widths);
        tighten_names(table, texts, widths);
    }
    for (size_t line = 0; table->row_count && line <= table->row_count; line++)
        print_line(table, texts + line * columns, widths, line ? PLAIN : DIM);
    free(widths);
}
