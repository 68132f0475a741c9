/* Data that are too large for JSON: deflated, and then written in base 64. share/report/packing.js reads them. */
#pragma once

#include "alloc.h"
#include "wire.h"

#include <jansson.h>
#include <stdint.h>

/* Numbers of one kind deflate better in a writer of their own. */
void put_signed(struct writer *list, int64_t number);

/* Both release their argument, and give a string. */
json_t *pack_numbers(struct writer *list);
json_t *pack_json(json_t *value);

#define PAGE_JSON_FORMAT (JSON_COMPACT | JSON_REAL_PRECISION(6))

/* The bytes that a value takes in the page. */
size_t size_in_page(const json_t *value);

extern const char base64_digits[];
