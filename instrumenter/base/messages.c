#include "messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *tool_name = "instr";
bool verbose;

/* One write for the line, so that the lines of a parallel build do not mix. */
static void print_line(const char *pattern, va_list arguments)
{
    char text[4096];
    vsnprintf(text, sizeof text, pattern, arguments);
    fprintf(stderr, "%s: %s\n", tool_name, text);
}

void tell(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    print_line(pattern, arguments);
    va_end(arguments);
}

void explain(const char *pattern, ...)
{
    if (!verbose)
        return;
    va_list arguments;
    va_start(arguments, pattern);
    print_line(pattern, arguments);
    va_end(arguments);
}

void stop(int status, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    print_line(pattern, arguments);
    va_end(arguments);
    exit(status);
}
