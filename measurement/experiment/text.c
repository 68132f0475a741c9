#include "text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The bytes of the character at `text`, or 0 if it is not to be shown. The C library's decoder follows the locale. */
static size_t printable_size(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    size_t size = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
    uint32_t code = *text & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code < least[size] || code > 0x10ffff || (code & ~0x7ffU) == 0xd800 || (code | 1) == 0xffff ? 0 : size;
}

char *text_cleaned(const char *text)
{
    char *cleaned = malloc(4 * strlen(text) + 1), *to = cleaned;
    if (!cleaned)
        return NULL;
    for (const unsigned char *from = (const unsigned char *)text; *from;) {
        size_t size = printable_size(from);
        if (size)
            to = mempcpy(to, from, size);
        else
            to += sprintf(to, "\\x%02x", *from);
        from += size ? size : 1;
    }
    *to = '\0';
    return cleaned;
}

void print_shell_word(FILE *file, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@%=";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, file);
        return;
    }
    fputc('\'', file);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\'", file);
        fputc(*word, file);
    }
    fputc('\'', file);
}
