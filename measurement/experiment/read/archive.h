/* The tar archive that a .cubex file is. Problems do not name the file. */
#pragma once

#include "array.h"
#include "problem.h"

#include <stdint.h>

struct member {
    char name[24];
    int file;
    uint64_t offset, size;
};

/* Starts zeroed, and is released by free(archive.members.items). */
struct archive {
    ARRAY(struct member) members; /* by name */
};

/* Lists the members, and proves that each lies within the file. */
bool archive_read(struct archive *archive, int file, struct problem *problem);
const struct member *archive_member(const struct archive *archive, const char *name); /* NULL if there is none */

bool member_read(const struct member *member, uint64_t offset, void *bytes, size_t size, struct problem *problem);
