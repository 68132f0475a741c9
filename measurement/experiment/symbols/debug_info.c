#include "debug_info.h"

#include "array.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A stretch of code, and the entry that describes it: a compilation unit or a function. */
struct range {
    uint64_t start, end;
    Dwarf_Die entry;
    size_t unit;
};

typedef ARRAY(struct range) ranges;

struct unit {
    bool was_read;
    ranges functions;
};

/* The units are indexed here because libdw's own look-up needs .debug_aranges, which Clang does not write. */
struct debug_info {
    ranges unit_ranges;
    ARRAY(struct unit) units;
    char path[PATH_MAX];
};

static void add_ranges(ranges *list, Dwarf_Die *entry, size_t unit)
{
    Dwarf_Addr base, start, end;
    /* The linker moves what it has discarded to address 0. */
    for (ptrdiff_t offset = 0; (offset = dwarf_ranges(entry, offset, &base, &start, &end)) > 0;)
        if (start && start < end && !ARRAY_PUSH(list, (struct range){start, end, *entry, unit}))
            return;
}

static int by_start(const void *left, const void *right)
{
    const struct range *first = left, *second = right;
    return (first->start > second->start) - (first->start < second->start);
}

static void sort_ranges(ranges *list)
{
    if (list->items)
        qsort(list->items, list->count, sizeof *list->items, by_start);
}

static int holds(const void *address, const void *entry)
{
    const struct range *range = entry;
    return *(const uint64_t *)address < range->start ? -1 : *(const uint64_t *)address >= range->end;
}

static struct range *range_at(const ranges *list, uint64_t address)
{
    return list->items ? bsearch(&address, list->items, list->count, sizeof *list->items, holds) : NULL;
}

struct debug_info *debug_info_open(Dwarf *dwarf)
{
    struct debug_info *info = dwarf ? calloc(1, sizeof *info) : NULL;
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL; info && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        if (entry.addr && ARRAY_PUSH(&info->units, (struct unit){0}))
            add_ranges(&info->unit_ranges, &entry, info->units.count - 1);
    if (info)
        sort_ranges(&info->unit_ranges);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++)
        free(info->units.items[i].functions.items);
    free(info->units.items);
    free(info->unit_ranges.items);
    free(info);
}

static const char *absolute(struct debug_info *info, Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    if (!file || *file == '/' || !directory || *directory != '/')
        return file ? file : "";
    while (file[0] == '.' && file[1] == '/')
        file += 2;
    snprintf(info->path, sizeof info->path, "%s/%s", directory, file);
    return info->path;
}

static uint64_t address_of(Dwarf_Lines *lines, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
    return address;
}

/* The number of rows below `address`. */
static size_t rows_below(Dwarf_Lines *lines, size_t count, uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address_of(lines, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Dwarf_Line *first_row_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return NULL;
    size_t low = rows_below(lines, count, address);
    /* The function before may have a last row here, which is no statement. */
    for (bool is_end = true, is_statement = false; low < count && address_of(lines, low) == address; low++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, low);
        if (!dwarf_lineendsequence(row, &is_end) && !is_end && !dwarf_linebeginstatement(row, &is_statement) &&
            is_statement)
            return row;
    }
    return NULL;
}

struct source debug_info_line(struct debug_info *info, uint64_t address, bool opening)
{
    struct range *unit = info ? range_at(&info->unit_ranges, address) : NULL;
    Dwarf_Line *row = unit && opening ? first_row_at(&unit->entry, address) : NULL;
    if (unit && !row)
        row = dwarf_getsrc_die(&unit->entry, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source){"", 0, NULL};
    return (struct source){absolute(info, &unit->entry, dwarf_linesrc(row, NULL, NULL)), (unsigned)line, NULL};
}

void debug_info_rows(struct debug_info *info, uint64_t start, uint64_t size,
                     void (*visit)(void *data, uint64_t address, const char *file, unsigned line), void *data)
{
    struct range *unit = info ? range_at(&info->unit_ranges, start) : NULL;
    Dwarf_Lines *lines;
    size_t count;
    if (!unit || dwarf_getsrclines(&unit->entry, &lines, &count) != 0)
        return;
    for (size_t i = rows_below(lines, count, start); i < count && address_of(lines, i) - start < size; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        bool is_end;
        int line;
        if (!dwarf_lineendsequence(row, &is_end) && !is_end && !dwarf_lineno(row, &line))
            visit(data, address_of(lines, i), absolute(info, &unit->entry, dwarf_linesrc(row, NULL, NULL)),
                  (unsigned)line);
    }
}

/* Under split DWARF the program has only a skeleton, with the lines. The rest is in a .dwo file. */
static Dwarf_Die whole_unit(const struct range *unit)
{
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->entry.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return split.addr ? split : unit->entry;
}

const char *debug_info_producer(struct debug_info *info, uint64_t address)
{
    const struct range *range = info ? range_at(&info->unit_ranges, address) : NULL;
    if (!range)
        return "";
    Dwarf_Die unit = whole_unit(range);
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    return producer ? producer : "";
}

static int add_function(Dwarf_Die *function, void *list)
{
    add_ranges(list, function, 0);
    return DWARF_CB_OK;
}

static struct range *function_at(struct debug_info *info, uint64_t address)
{
    struct range *unit_range = info ? range_at(&info->unit_ranges, address) : NULL;
    if (!unit_range)
        return NULL;
    struct unit *unit = &info->units.items[unit_range->unit];
    if (!unit->was_read) {
        unit->was_read = true;
        Dwarf_Die whole = whole_unit(unit_range);
        dwarf_getfuncs(&whole, add_function, &unit->functions, 0);
        sort_ranges(&unit->functions);
    }
    return range_at(&unit->functions, address);
}

/* Replaces `scope` by its child that holds `address`. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) == 1) {
            *scope = child;
            return true;
        }
    }
    return false;
}

/* dwarf_decl_file takes DWARF 5's file number 0 for none. */
static const char *declared_file(struct debug_info *info, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return absolute(info, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

/* Where a function is defined is not said of GCC's lambdas, nor under Clang's -g1. A line of its code has to do. */
static struct source line_of_code(struct debug_info *info, Dwarf_Die scope, uint64_t address)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number, line;
    Dwarf_Die unit;
    Dwarf_Files *files;
    while (descend(&scope, address))
        if (dwarf_formudata(dwarf_attr(&scope, DW_AT_call_file, &attribute), &number) == 0 &&
            dwarf_formudata(dwarf_attr(&scope, DW_AT_call_line, &attribute), &line) == 0 &&
            dwarf_diecu(&scope, &unit, NULL, NULL) && dwarf_getsrcfiles(&unit, &files, NULL) == 0)
            return (struct source){absolute(info, &unit, dwarf_filesrc(files, number, NULL, NULL)), (unsigned)line,
                                   NULL};
    return debug_info_line(info, address, false);
}

bool debug_info_inlined(struct debug_info *info, uint64_t address, Dwarf_Die *scope, struct source *source)
{
    const struct range *function = scope->addr ? NULL : function_at(info, address);
    if (function)
        *scope = function->entry;
    while (scope->addr && descend(scope, address)) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_diename(scope);
        /* Artificial ones are intrinsics and the like, which users take for part of their caller, or lambdas. */
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine ||
            (dwarf_hasattr_integrate(scope, DW_AT_artificial) && !(name && strcmp(name, "operator()") == 0)))
            continue;
        const char *symbol = dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
        const char *file = declared_file(info, scope);
        int line = 0;
        *source = file && dwarf_decl_line(scope, &line) == 0 ? (struct source){file, (unsigned)line, NULL}
                                                             : line_of_code(info, *scope, address);
        source->name = symbol ? symbol : name;
        return true;
    }
    return false;
}

struct source debug_info_function(struct debug_info *info, uint64_t address)
{
    struct source source = debug_info_line(info, address, true);
    struct range *function = function_at(info, address);
    if (!function)
        return source;
    /* The line table has the opening brace, and the entry the line with the name. */
    int line;
    if (dwarf_decl_line(&function->entry, &line) == 0 && (unsigned)line < source.line)
        source.line = (unsigned)line;
    source.name = dwarf_diename(&function->entry);
    return source;
}
