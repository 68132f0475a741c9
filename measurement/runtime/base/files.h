/* Files, for signal handlers and the background thread too: nothing here allocates, is a point of
 * cancellation, or passes through a library that wraps libc. On failure errno says why. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

int file_open(const char *path, int flags);
bool file_close(int file);
off_t file_size(int file);
bool file_exists(int directory, const char *path);
bool file_status(const char *path, struct stat *status);
bool file_rename(const char *from, const char *to);
bool file_copy(const char *from, const char *to, int flags); /* O_TRUNC or O_EXCL */
bool file_move(const char *from, const char *to); /* also to another file system; leaves what it may not remove */
bool file_resize(int file, off_t size);
bool file_remove(const char *path); /* keeps errno */
bool folder_make(const char *path);

/* The start of a file, as a string. */
bool file_read(int directory, const char *path, char *text, size_t capacity);

/* All of `bytes`, at `offset`. Passing the limit on file sizes is a failure, where it would be a signal. */
bool file_write_at(int file, const void *bytes, size_t size, off_t offset);

/* The part of getrusage's ru_oublock that is for those writes. The second is for the child of a fork. */
uint64_t files_blocks_written(void);
void files_forget_blocks(void);

/* Makes an empty file. False if it was there already, so that of several processes exactly one wins. */
bool file_claim(const char *path);

/* A file that stays open, under a high number. The program may close it and use the number again, so kept_is_open asks
 * the kernel. Starts zeroed. The background thread must not use one that another thread has opened. */
struct kept_file {
    int file;
    uint64_t device, inode;
};

/* Closes what it held. Fails with EMFILE once such files have their small share of the process's descriptors. */
bool kept_open(struct kept_file *kept, const char *path, int flags);

/* False also if the file has been unlinked. */
bool kept_is_open(const struct kept_file *kept);
void kept_close(struct kept_file *kept);

/* Raises the soft limit on descriptors to the hard one, for a dying process that may have run out. Keeps errno. */
void files_lift_limit(void);
