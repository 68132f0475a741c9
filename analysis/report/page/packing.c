#include "packing.h"

#include <string.h>
#include <zlib.h>

enum { DEFLATION_LEVEL = 4 }; /* higher ones take much longer, and gain little on times */

const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void put_signed(struct writer *list, int64_t number)
{
    put_number(list, number < 0 ? 2 * -(uint64_t)number - 1 : 2 * (uint64_t)number);
}

static json_t *pack(const void *bytes, size_t count)
{
    uLongf size = compressBound(count);
    SCOPED unsigned char *deflated = NEW(unsigned char, size + 1);
    require_memory(compress2(deflated, &size, bytes, count, DEFLATION_LEVEL) == Z_OK);
    deflated[size] = 0;
    size_t length = (8 * size + 5) / 6;
    SCOPED char *text = NEW(char, length);
    for (size_t i = 0; i < length; i++) {
        const unsigned char *two = &deflated[6 * i / 8];
        text[i] = base64_digits[(two[0] << 8 | two[1]) >> (10 - 6 * i % 8) & 63];
    }
    json_t *string = json_stringn_nocheck(text, length);
    require_memory(string);
    return string;
}

json_t *pack_numbers(struct writer *list)
{
    require_memory(!list->failed);
    json_t *string = pack(list->bytes, list->size);
    free(list->bytes);
    *list = (struct writer){0};
    return string;
}

json_t *pack_json(json_t *value)
{
    SCOPED char *text = json_dumps(value, JSON_COMPACT);
    require_memory(text);
    json_decref(value);
    return pack(text, strlen(text));
}

size_t size_in_page(const json_t *value)
{
    return json_dumpb(value, NULL, 0, PAGE_JSON_FORMAT);
}
