/* Output for people: as wide as the terminal or COLUMNS, and in colour only on a terminal that has not opted out. All
 * text is cleaned of control characters. */
#pragma once

#include "view_table.h"

enum style { PLAIN, BOLD, DIM, GOOD, FAIR, POOR };

/* Before the others. With `long_names`, names are neither shortened nor cut. */
void screen_open(bool long_names);
size_t screen_width(void);
bool screen_has_long_names(void);

void print_styled(enum style style, const char *text);

/* One or more whole lines. `label` fills the first line's `indent`. */
void print_wrapped(const char *label, size_t indent, enum style style, const char *text);

/* At most `width` columns of `text`, with "..." where its start or its end is gone. It lasts. */
const char *fitted(const char *text, size_t width, bool keeps_end);

/* A name, fitted to a width and filled up to it. */
void print_padded(const char *name, size_t width);

void print_table(const struct view_table *table);
