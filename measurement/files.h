/* Small file operations that allocate nothing, so that signal handlers may use them. On failure errno says why. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The start of a file, as a string. */
bool file_read(int directory, const char *path, char *text, size_t capacity);

/* All of `bytes`, at `offset`. Passing the limit on file sizes is a failure, where it would be a signal. */
bool file_write_at(int file, const void *bytes, size_t size, off_t offset);

/* Makes an empty file. False if it was there already, so that of several processes exactly one wins. */
bool file_claim(const char *path);
