/* Reading and making JSON values. What is absent reads as 0, or as an empty list. */
#pragma once

#include <jansson.h>

static inline double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

#define FOR_LIST(item, list)                                                            \
    for (size_t item##_index = 0; item##_index < json_array_size(list); item##_index++) \
        for (const json_t *item = json_array_get(list, item##_index); item; item = NULL)

/* Null for NaN and infinity. */
json_t *json_number(double number);
/* A string of text_cleaned(text). */
json_t *json_clean_text(const char *text);
