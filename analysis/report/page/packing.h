/* Data that are too large for JSON: deflated, and then written in base 64. share/report/packing.js reads them. */
#pragma once

#include "alloc.h"

#include <jansson.h>
#include <stdint.h>

/* Starts zeroed. Numbers of one kind deflate better in a list of their own. */
typedef ARRAY(unsigned char) number_list;

/* Seven bits to a byte, the lowest first. */
void list_number(number_list *list, uint64_t number);
void list_signed(number_list *list, int64_t number);

/* Both release their argument, and give a string. */
json_t *pack_numbers(number_list *list);
json_t *pack_json(json_t *value);

#define PAGE_JSON_FORMAT (JSON_COMPACT | JSON_REAL_PRECISION(6))

/* The bytes that a value takes in the page. */
size_t size_in_page(const json_t *value);

extern const char base64_digits[];
