#include "cubex.h"

#include "anchor.h"
#include "call_order.h"
#include "rows.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct cubex {
    int file;
    char *name;
    struct definitions definitions;
    ARRAY(struct attribute) attributes;
    ARRAY(struct rows) metrics;
    uint32_t *inclusive_positions; /* exclusive ones equal the ids */
    def_id *subtree_ends;
    struct row_buffer buffer;
    double *row; /* scratch space for one child's values */
    ARRAY(struct tar_member) own_members;
};

static bool prefix_file_name(const char *name, struct problem *problem)
{
    struct problem cause = *problem;
    return fail(problem, "%s: %s", name, cause.text);
}

static bool add_metric(struct cubex *cubex, const struct record *record, const struct tar *tar, struct problem *problem)
{
    struct definitions *definitions = &cubex->definitions;
    const char *kind = string_at(definitions, record->fields[FIELD_TYPE]);
    struct rows rows = {.locations = count_of(definitions, KIND_LOCATION)};
    if (strstr(kind, "DERIVED") || !data_type_named(string_at(definitions, record->fields[FIELD_ROLE]), &rows.type))
        return true;
    struct metric_def metric = {.name = record->fields[FIELD_NAME],
                                .display_name = record->fields[FIELD_OTHER_NAME],
                                .unit = record->fields[FIELD_PLACE],
                                .description = record->fields[FIELD_DESCRIPTION],
                                .type = rows.type.type,
                                .is_inclusive = strcmp(kind, "INCLUSIVE") == 0};
    def_id id = define_anew(definitions, KIND_METRIC, &metric);
    if (id == NO_ID || !ARRAY_PUSH(&cubex->metrics, rows))
        return fail(problem, "out of memory");
    return rows_open(&cubex->metrics.items[id], tar, record->id, count_of(definitions, KIND_CALLPATH), problem);
}

static bool read_definitions(struct cubex *cubex, const struct tar *tar, struct problem *problem)
{
    const struct tar_member *member = tar_find(tar, "anchor.xml");
    if (!member)
        return fail(problem, "not a CUBE4 profile: the archive holds no anchor.xml");
    struct anchor anchor = {0};
    bool ok = anchor_read(&anchor, member, &cubex->definitions, problem) &&
              anchor_define(&anchor, &cubex->definitions, problem);
    for (size_t i = 0; ok && i < anchor.records[RECORD_METRIC].count; i++)
        ok = add_metric(cubex, &anchor.records[RECORD_METRIC].items[i], tar, problem);
    for (size_t i = 0; ok && i < anchor.attributes.count; i++)
        ok = ARRAY_PUSH(&cubex->attributes, anchor.attributes.items[i]) || fail(problem, "out of memory");
    anchor_free(&anchor);
    return ok;
}

static bool index_call_tree(struct cubex *cubex, struct problem *problem)
{
    uint32_t count = count_of(&cubex->definitions, KIND_CALLPATH);
    cubex->inclusive_positions = call_order(&cubex->definitions, true);
    cubex->row = calloc(count_of(&cubex->definitions, KIND_LOCATION) + 1, sizeof *cubex->row);
    def_id *ends = cubex->subtree_ends = calloc(count + 1, sizeof *ends);
    if (!cubex->inclusive_positions || !cubex->row || !ends)
        return fail(problem, "out of memory");
    for (def_id id = count; id--;) {
        def_id parent = callpath_at(&cubex->definitions, id)->parent;
        if (!ends[id])
            ends[id] = id + 1;
        if (parent != NO_ID && !ends[parent])
            ends[parent] = ends[id];
    }
    return true;
}

struct cubex *cubex_open_file(int file, const char *name, struct problem *problem)
{
    struct cubex *cubex = calloc(1, sizeof *cubex);
    if (!cubex) {
        close(file);
        fail(problem, "%s: out of memory", name);
        return NULL;
    }
    cubex->file = file;
    cubex->name = strdup(name);
    struct tar tar = {0};
    bool ok = (cubex->name || fail(problem, "out of memory")) && tar_read(&tar, file, problem) &&
              read_definitions(cubex, &tar, problem) && index_call_tree(cubex, problem);
    for (size_t i = 0; ok && i < tar.members.count; i++)
        if (starts_with(tar.members.items[i].name, "instr."))
            ok = ARRAY_PUSH(&cubex->own_members, tar.members.items[i]) || fail(problem, "out of memory");
    free(tar.members.items);
    if (ok)
        return cubex;
    prefix_file_name(name, problem);
    cubex_close(cubex);
    return NULL;
}

struct cubex *cubex_open(const char *path, struct problem *problem)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a named pipe is refused, not waited for */
    if (file >= 0)
        return cubex_open_file(file, path, problem);
    fail(problem, "%s: %s", path, strerror(errno));
    return NULL;
}

void cubex_close(struct cubex *cubex)
{
    if (!cubex)
        return;
    for (size_t i = 0; i < cubex->metrics.count; i++)
        rows_free(&cubex->metrics.items[i]);
    definitions_free(&cubex->definitions);
    close(cubex->file);
    free(cubex->name);
    free(cubex->attributes.items);
    free(cubex->metrics.items);
    free(cubex->inclusive_positions);
    free(cubex->subtree_ends);
    free(cubex->buffer.plain.items);
    free(cubex->buffer.packed.items);
    free(cubex->row);
    free(cubex->own_members.items);
    free(cubex);
}

const char *cubex_name(const struct cubex *cubex)
{
    return cubex->name;
}

const struct definitions *cubex_definitions(const struct cubex *cubex)
{
    return &cubex->definitions;
}

const char *cubex_attribute(const struct cubex *cubex, const char *key)
{
    for (size_t i = 0; i < cubex->attributes.count; i++) {
        if (strcmp(string_at(&cubex->definitions, cubex->attributes.items[i].key), key) == 0)
            return string_at(&cubex->definitions, cubex->attributes.items[i].value);
    }
    return NULL;
}

bool cubex_read_member(const struct cubex *cubex, const char *name, char **bytes, size_t *size, struct problem *problem)
{
    const struct tar_member *member = NULL;
    for (size_t i = 0; i < cubex->own_members.count; i++)
        member = strcmp(cubex->own_members.items[i].name, name) == 0 ? &cubex->own_members.items[i] : member;
    *size = member ? member->size : 0;
    *bytes = *size ? malloc(*size) : NULL;
    return !*size ||
           ((*bytes || fail(problem, "out of memory")) && tar_member_read(member, 0, *bytes, *size, problem)) ||
           prefix_file_name(cubex->name, problem);
}

def_id cubex_metric(const struct cubex *cubex, const char *name)
{
    for (def_id id = 0; id < count_of(&cubex->definitions, KIND_METRIC); id++) {
        if (strcmp(string_at(&cubex->definitions, metric_at(&cubex->definitions, id)->name), name) == 0)
            return id;
    }
    return NO_ID;
}

def_id cubex_subtree_end(const struct cubex *cubex, def_id callpath)
{
    return cubex->subtree_ends[callpath];
}

static bool is_inclusive(const struct cubex *cubex, def_id metric)
{
    return metric != NO_ID && metric_at(&cubex->definitions, metric)->is_inclusive;
}

static int64_t find_row(const struct cubex *cubex, def_id metric, def_id callpath)
{
    if (metric == NO_ID)
        return NO_ROW;
    return rows_find(&cubex->metrics.items[metric],
                     is_inclusive(cubex, metric) ? cubex->inclusive_positions[callpath] : callpath);
}

bool cubex_has_row(const struct cubex *cubex, def_id metric, def_id callpath)
{
    return find_row(cubex, metric, callpath) != NO_ROW;
}

bool cubex_read(struct cubex *cubex, def_id metric, def_id callpath, union value *values, struct problem *problem)
{
    int64_t row = find_row(cubex, metric, callpath);
    if (row == NO_ROW) {
        memset(values, 0, count_of(&cubex->definitions, KIND_LOCATION) * sizeof *values);
        return true;
    }
    return rows_read(&cubex->metrics.items[metric], row, &cubex->buffer, values, problem) ||
           prefix_file_name(cubex->name, problem);
}

bool cubex_read_real(struct cubex *cubex, def_id metric, def_id callpath, double *values, struct problem *problem)
{
    union value *row = (union value *)values;
    if (!cubex_read(cubex, metric, callpath, row, problem))
        return false;
    const struct rows *rows = cubex_has_row(cubex, metric, callpath) ? &cubex->metrics.items[metric] : NULL;
    if (rows && (rows->type.type == VALUE_UNSIGNED || rows->type.type == VALUE_SIGNED))
        for (size_t i = 0; i < rows->locations; i++)
            row[i].real = (double)row[i].integer;
    return true;
}

bool cubex_read_exclusive(struct cubex *cubex, def_id metric, def_id callpath, double *values, struct problem *problem)
{
    if (!cubex_read_real(cubex, metric, callpath, values, problem))
        return false;
    def_id end = is_inclusive(cubex, metric) ? cubex->subtree_ends[callpath] : 0;
    for (def_id child = callpath + 1; child < end; child = cubex->subtree_ends[child]) {
        if (!cubex_has_row(cubex, metric, child))
            continue;
        if (!cubex_read_real(cubex, metric, child, cubex->row, problem))
            return false;
        for (size_t i = 0; i < cubex->metrics.items[metric].locations; i++)
            values[i] -= cubex->row[i];
    }
    return true;
}
