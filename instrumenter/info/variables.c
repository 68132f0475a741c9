#include "array.h"
#include "topics.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 80, INDENT = 15 };

#define TYPE_flag "true or false (also yes, no, on, off, 1, 0)"
#define TYPE_size "a size"
#define TYPE_path "a path"
#define TYPE_text "text"
#define TYPE_names "a comma-separated list of names"
#define TYPE_choice "one of: "
#define TYPE_choices "a comma-separated list of: "
#define TYPE_other "text"

static const struct variable {
    const char *name, *type, *fallback, *summary, *details;
} variables[] = {
#define SETTING(type, field, name, fallback, words, summary, details) \
    {name, TYPE_##type words, fallback, summary, details},
#include "settings.def"
#undef SETTING
};

static void print_field(const char *label, const char *text)
{
    int column = printf("%*s", INDENT - 1, label);
    for (size_t length; *text; text += length + (text[length] == ' ')) {
        length = strcspn(text, " ");
        if (column >= INDENT && column + 1 + length > WIDTH)
            column = printf("\n%*s", INDENT - 1, "") - 1;
        column += printf(" %.*s", (int)length, text);
    }
    putchar('\n');
}

void print_variables(bool in_full)
{
    for (const struct variable *variable = variables; variable < variables + LENGTH(variables); variable++) {
        printf("%s%s\n", variable == variables ? "" : "\n", variable->name);
        print_field("Description:", variable->summary);
        print_field("Type:", variable->type);
        print_field("Default:", *variable->fallback ? variable->fallback : "\"\"");
        if (in_full)
            print_field("Details:", variable->details);
    }
}
