#include "terminal.h"

#include "text.h"

#include <errno.h>
#include <stdlib.h>

void put_plain(FILE *out, const char *text)
{
    char *cleaned = text_cleaned(text);
    fputs(cleaned ? cleaned : "(out of memory)", out);
    free(cleaned);
}

void complain(const char *text)
{
    fprintf(stderr, "%s: ", program_invocation_short_name);
    put_plain(stderr, text);
    fputc('\n', stderr);
}
