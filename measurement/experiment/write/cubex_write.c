#include "cubex_write.h"

#include "anchor_write.h"
#include "collectives.h"
#include "estimates_write.h"
#include "history_write.h"
#include "sampled_code.h"

#include <stdlib.h>
#include <string.h>
#include <tar.h>
#include <time.h>

enum { TAR_BLOCK = 512, VALUES_AT_ONCE = 1 << 19 };

#define LARGEST_MEMBER 077777777777U
#define INDEX_MAGIC "CUBEX.INDEX"
#define DATA_MAGIC "CUBEX.DATA"

struct archive {
    FILE *file;
    uint64_t member_size;
    bool is_too_large;
};

static void pad(FILE *file, size_t size)
{
    static const char zeros[2 * TAR_BLOCK];
    fwrite(zeros, 1, size, file);
}

/* Ends the member before. */
static void begin_member(struct archive *archive, const char *name, uint64_t size)
{
    struct {
        char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type, link[100], magic[6],
            version[2], rest[247];
    } header = {.mode = "0000644", .owner = "0000000", .group = "0000000", .type = REGTYPE, .magic = TMAGIC};
    memcpy(header.version, TVERSION, TVERSLEN);
    snprintf(header.name, sizeof header.name, "%s", name);
    snprintf(header.size, sizeof header.size, "%011llo", (unsigned long long)(size & LARGEST_MEMBER));
    snprintf(header.time, sizeof header.time, "%011llo", (unsigned long long)time(NULL) & LARGEST_MEMBER);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned checksum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        checksum += ((const unsigned char *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum - 1, "%06o", checksum & 0777777);

    pad(archive->file, -archive->member_size % TAR_BLOCK);
    fwrite(&header, sizeof header, 1, archive->file);
    archive->member_size = size;
    archive->is_too_large |= size > LARGEST_MEMBER;
}

static const struct row_def *row_numbered(const struct local_experiment *local, const struct unified *unified,
                                          uint32_t number)
{
    return row_at(&local->definitions, unified->rows.items[number]);
}

/* The index of the metric whose rows start at `first`, and the beginning of its data. */
static void begin_metric(struct archive *archive, const struct local_experiment *local, const struct unified *unified,
                         uint32_t first)
{
    def_id metric = row_numbered(local, unified, first)->metric;
    uint32_t count = 0;
    while (first + count < unified->row_count && row_numbered(local, unified, first + count)->metric == metric)
        count++;
    struct __attribute__((packed)) {
        char magic[sizeof INDEX_MAGIC - 1];
        uint32_t byte_order;
        uint16_t version;
        uint8_t sparse;
        uint32_t count;
    } index = {.byte_order = 1, .sparse = 1, .count = count};
    memcpy(index.magic, INDEX_MAGIC, sizeof index.magic);

    char name[32];
    snprintf(name, sizeof name, "%u.index", metric);
    begin_member(archive, name, sizeof index + (uint64_t)count * sizeof(uint32_t));
    fwrite(&index, sizeof index, 1, archive->file);
    const uint32_t *positions = unified->positions[metric_at(&local->definitions, metric)->is_inclusive];
    for (uint32_t number = first; number < first + count; number++)
        fwrite(&positions[row_numbered(local, unified, number)->callpath], sizeof(uint32_t), 1, archive->file);

    snprintf(name, sizeof name, "%u.data", metric);
    begin_member(archive, name, strlen(DATA_MAGIC) + (uint64_t)count * unified->location_count * sizeof(union value));
    fputs(DATA_MAGIC, archive->file);
}

static bool write_rows(struct archive *archive, const struct local_experiment *local, const struct unified *unified,
                       struct span rows, const struct writer *cells)
{
    size_t width = unified->location_count;
    union value *values = cells->failed ? NULL : calloc(rows.count * width, sizeof *values);
    if (!values)
        return false;
    for (size_t offset = 0; offset < cells->size; offset += sizeof(struct cell)) {
        struct cell cell;
        memcpy(&cell, cells->bytes + offset, sizeof cell);
        values[(cell.row - rows.first) * width + cell.location] = cell.value;
    }
    for (uint32_t number = (uint32_t)rows.first; number < rows.first + rows.count; number++) {
        if (!number || row_numbered(local, unified, number)->metric != row_numbered(local, unified, number - 1)->metric)
            begin_metric(archive, local, unified, number);
        fwrite(values + (number - rows.first) * width, sizeof *values, width, archive->file);
    }
    free(values);
    return true;
}

static bool stream_values(struct archive *archive, struct local_experiment *local, const struct unified *unified,
                          const struct transport *transport)
{
    struct cell *cells = local->cells.items;
    for (size_t i = 0; i < local->cells.count; i++) {
        cells[i].row = mapped(&unified->ids, KIND_ROW, cells[i].row);
        cells[i].location = mapped(&unified->ids, KIND_LOCATION, cells[i].location);
    }
    cells_sort_by_row(cells, local->cells.count);
    bool streamed = archive->file;
    size_t next = 0, at_once = VALUES_AT_ONCE / unified->location_count + 1;
    for (size_t first = 0; first < unified->row_count; first += at_once) {
        struct span rows = {first, unified->row_count - first < at_once ? unified->row_count - first : at_once};
        struct writer block = {0};
        for (; next < local->cells.count && cells[next].row < first + rows.count; next++)
            put_raw(&block, &cells[next], sizeof *cells);
        gather(transport, &block);
        streamed = streamed && write_rows(archive, local, unified, rows, &block);
        free(block.bytes);
    }
    local->cells.count = 0;
    return streamed;
}

/* The members that are our own, and that other readers pass over. Their writers are collective, and get a file only on
 * rank 0. Each format must allow for FILLER zeros at its end. */
static const struct own_member {
    const char *name;
    bool (*write)(const struct local_experiment *, const struct unified *, const struct transport *, FILE *);
} own_members[] = {
    {MEMBER_ESTIMATES, estimates_write}, {MEMBER_HISTORY, history_write}, {MEMBER_CODE, sampled_code_write}};
enum { FILLER = 2 + AMOUNT_COUNT }; /* an empty cell of the estimates */

/* Its size is known only afterwards, so its header is written last. An empty one is left out. */
static bool write_own_member(struct archive *archive, const struct own_member *member,
                             const struct local_experiment *local, const struct unified *unified,
                             const struct transport *transport)
{
    FILE *file = archive->file;
    off_t end_of_last = file ? ftello(file) : 0;
    if (file)
        pad(file, -archive->member_size % TAR_BLOCK + TAR_BLOCK);
    off_t start = file ? ftello(file) : 0;
    bool written = member->write(local, unified, transport, file);
    if (!file)
        return written;
    if (ftello(file) == start)
        return fseeko(file, end_of_last, SEEK_SET) == 0 && written;
    /* See write_anchor. */
    if ((ftello(file) - start) % TAR_BLOCK == 0)
        pad(file, FILLER);
    off_t end = ftello(file);
    written &= fseeko(file, end_of_last, SEEK_SET) == 0;
    begin_member(archive, member->name, (uint64_t)(end - start));
    return fseeko(file, end, SEEK_SET) == 0 && written;
}

static bool write_anchor(struct archive *archive, const struct local_experiment *local, const struct unified *unified)
{
    char *text = NULL;
    size_t size = 0;
    FILE *anchor = open_memstream(&text, &size);
    if (!anchor)
        return false;
    bool written = anchor_write(anchor, local, unified->positions[false]);
    /* Cube and tar disagree on what follows a member that fills its last block. */
    if (ftell(anchor) % TAR_BLOCK == 0)
        fputc('\n', anchor);
    written &= !ferror(anchor);
    written &= fclose(anchor) == 0;
    begin_member(archive, "anchor.xml", size);
    fwrite(text, 1, size, archive->file);
    free(text);
    return written;
}

bool cubex_write(struct local_experiment *local, const struct unified *unified, const struct transport *transport,
                 FILE *file, struct problem *problem)
{
    struct archive archive = {.file = transport->rank ? NULL : file};
    bool streamed = stream_values(&archive, local, unified, transport);
    for (size_t i = 0; i < LENGTH(own_members); i++)
        streamed &= write_own_member(&archive, &own_members[i], local, unified, transport);
    if (!archive.file)
        return false;
    if (!streamed || !write_anchor(&archive, local, unified))
        return fail(problem, "cannot write the profile: out of memory");
    pad(file, -archive.member_size % TAR_BLOCK);
    pad(file, 2 * TAR_BLOCK);
    return !archive.is_too_large || fail(problem, "cannot write the profile: a metric takes more than CUBE4's 8 GiB");
}
