#include "terminal.h"

#include <errno.h>

void put_plain(FILE *out, const char *text)
{
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (next[0] == 0xc2 && next[1] >= 0x80 && next[1] < 0xa0) /* U+0080 to U+009F */
            fprintf(out, "\\x%02x", *++next);
        else if (*next < ' ' || *next == 0x7f)
            fprintf(out, "\\x%02x", *next);
        else
            fputc(*next, out);
    }
}

void complain(const char *text)
{
    fprintf(stderr, "%s: ", program_invocation_short_name);
    put_plain(stderr, text);
    fputc('\n', stderr);
}
