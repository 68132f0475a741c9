#include "symbols.h"

#include "array.h"
#include "debug_files.h"
#include "debug_info.h"
#include "eh_frame_hdr.h"
#include "elf_code.h"
#include "probe_format.h"
#include "source_names.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct function {
    uint64_t address, size;
    const char *symbol;
};

struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    ARRAY(struct function) functions; /* sorted, as elfutils' own look-up reads the whole table each time */
    bool has_fortran, has_fortran_program;
    struct debug_files *debug_files;
    struct debug_info *debug_info;
    bool debug_info_was_sought, record_was_read;
    ARRAY(const char *) record; /* sorted */
    char *name, *mangled;
};

/* Of several names for one address, such as a constructor's, always the same comes first, and a public one before
 * a library's internal ones. */
static int by_address(const void *left, const void *right)
{
    const struct function *first = left, *second = right;
    if (first->address != second->address)
        return first->address < second->address ? -1 : 1;
    size_t first_marks = strspn(first->symbol, "_"), second_marks = strspn(second->symbol, "_");
    if (first_marks != second_marks)
        return first_marks < second_marks ? -1 : 1;
    size_t first_size = strcspn(first->symbol, "@"), second_size = strcspn(second->symbol, "@");
    if (!first_marks && first_size != second_size) /* free, not cfree */
        return first_size < second_size ? -1 : 1;
    return strcmp(first->symbol, second->symbol);
}

static bool read_functions(struct symbols *symbols)
{
    for (int i = 1, count = dwfl_module_getsymtab(symbols->module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *symbol = dwfl_module_getsym_info(symbols->module, i, &entry, &address, NULL, NULL, NULL);
        if (!symbol)
            continue;
        symbols->has_fortran |= is_sign_of_fortran(symbol, GELF_ST_TYPE(entry.st_info) == STT_FILE);
        symbols->has_fortran_program |= is_fortran_program(symbol);
        /* An undefined function has an address if a program without PIE stands in for it with a stub. */
        if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_value &&
            !ARRAY_PUSH(&symbols->functions, (struct function){address, entry.st_size, symbol}))
            return false;
    }
    struct function *functions = symbols->functions.items;
    if (!functions)
        return true;
    qsort(functions, symbols->functions.count, sizeof *functions, by_address);
    size_t kept = 1;
    for (size_t i = 1; i < symbols->functions.count; i++)
        if (functions[i].address != functions[kept - 1].address)
            functions[kept++] = functions[i];
    symbols->functions.count = kept;
    return true;
}

static bool has_build_id(Dwfl_Module *module, const void *build_id, size_t size)
{
    const unsigned char *found;
    GElf_Addr address;
    return dwfl_module_getelf(module, &address) && dwfl_module_build_id(module, &found, &address) == (int)size &&
           memcmp(found, build_id, size) == 0;
}

/* elfutils asks this for the symbols of a stripped file. */
static int find_debug_file(Dwfl_Module *module, void **files, const char *name, Dwarf_Addr base, const char *path,
                           const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)name, (void)base, (void)path, (void)link, (void)checksum, (void)found;
    const char *separate = debug_files_separate(*files);
    return separate ? open(separate, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

static bool open_debug_files(struct symbols *symbols, const char *path)
{
    GElf_Addr bias;
    void **data;
    dwfl_module_info(symbols->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
    Elf *elf = dwfl_module_getelf(symbols->module, &bias);
    return elf && (*data = symbols->debug_files = debug_files_open(elf, path));
}

struct symbols *symbols_open(const char *path, const void *build_id, size_t build_id_size)
{
    static const Dwfl_Callbacks local_files_only = {.find_debuginfo = find_debug_file};
    struct symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols)
        return NULL;
    /* Without waiting, should a snapshot name a pipe. The session takes the descriptor over. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    symbols->session = file < 0 ? NULL : dwfl_begin(&local_files_only);
    if (symbols->session) {
        symbols->module = dwfl_report_elf(symbols->session, path, path, file, 0, true);
        dwfl_report_end(symbols->session, NULL, NULL);
    }
    if (!symbols->module && file >= 0)
        close(file);
    if (symbols->module && (!build_id_size || has_build_id(symbols->module, build_id, build_id_size)) &&
        open_debug_files(symbols, path) && read_functions(symbols))
        return symbols;
    symbols_close(symbols);
    return NULL;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    debug_info_close(symbols->debug_info);
    debug_files_close(symbols->debug_files);
    dwfl_end(symbols->session);
    free(symbols->functions.items);
    free(symbols->record.items);
    free(symbols->name);
    free(symbols->mangled);
    free(symbols);
}

size_t symbols_count(const struct symbols *symbols)
{
    return symbols->functions.count;
}

uint64_t symbols_address(const struct symbols *symbols, size_t index)
{
    return symbols->functions.items[index].address;
}

static int holds(const void *address, const void *entry)
{
    const struct function *function = entry;
    uint64_t wanted = *(const uint64_t *)address;
    if (wanted < function->address)
        return -1;
    return wanted != function->address && wanted - function->address >= function->size;
}

static const struct function *function_at(const struct symbols *symbols, uint64_t address)
{
    if (!symbols->functions.items)
        return NULL;
    return bsearch(&address, symbols->functions.items, symbols->functions.count, sizeof(struct function), holds);
}

static struct debug_info *debug_info_of(struct symbols *symbols)
{
    if (!symbols->debug_info_was_sought)
        symbols->debug_info = debug_info_open(debug_files_dwarf(symbols->debug_files));
    symbols->debug_info_was_sought = true;
    return symbols->debug_info;
}

bool symbols_function(struct symbols *symbols, uint64_t address, bool with_source, struct place *place)
{
    *place = (struct place){"", "", "", 0, false};
    const struct function *function = function_at(symbols, address);
    if (!function)
        return false;
    free(symbols->name);
    free(symbols->mangled);
    symbols->name = NULL;
    symbols->mangled = symbol_without_suffix(function->symbol);
    if (!symbols->mangled)
        return false;
    struct source source = {"", 0, NULL};
    if (with_source || may_be_fortran(symbols->mangled))
        source = debug_info_function(debug_info_of(symbols), function->address);
    symbols->name = source_name(symbols->mangled, source.name, symbols->has_fortran);
    if (symbols->name)
        *place = (struct place){symbols->name, symbols->mangled, source.file, source.line,
                                is_generated(function->symbol, symbols->has_fortran_program)};
    return symbols->name;
}

bool symbols_instruction(struct symbols *symbols, uint64_t address, struct place *place)
{
    bool found = symbols_function(symbols, address, false, place);
    const struct function *function = function_at(symbols, address);
    struct source source = debug_info_line(debug_info_of(symbols), address, function && function->address == address);
    place->file = source.file;
    place->line = source.line;
    return found;
}

void symbols_inlined(struct symbols *symbols, uint64_t address, void (*visit)(void *data, const struct place *),
                     void *data)
{
    struct source source;
    for (Dwarf_Die scope = {0}; debug_info_inlined(debug_info_of(symbols), address, &scope, &source);) {
        char *name = source.name ? source_name(source.name, NULL, symbols->has_fortran) : NULL;
        if (name)
            visit(data, &(struct place){name, source.name, source.file, source.line, is_generated(source.name, false)});
        free(name);
    }
}

static Elf *elf_of(struct symbols *symbols)
{
    GElf_Addr bias;
    return dwfl_module_getelf(symbols->module, &bias);
}

/* The last function that the unwinding tables list at or below `address`, as far as the next one. Without one, it
 * starts at `address` and is empty. */
static struct function frame_index_function(Elf *elf, uint64_t address)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME || segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            continue;
        const char *index = bytes + segment.p_offset;
        const struct eh_frame_row *row =
            eh_frame_hdr_find(index, segment.p_filesz, (int64_t)(address - segment.p_vaddr));
        if (!row)
            break;
        uint64_t start = segment.p_vaddr + (uint64_t)row->function;
        bool is_last = row == eh_frame_hdr_find(index, segment.p_filesz, INT64_MAX);
        uint64_t end = is_last ? elf_section_end(elf, start) : segment.p_vaddr + (uint64_t)row[1].function;
        return (struct function){start, end - start, NULL};
    }
    return (struct function){address, 0, NULL};
}

uint64_t symbols_function_start(struct symbols *symbols, uint64_t address)
{
    const struct function *function = function_at(symbols, address);
    return function ? function->address : frame_index_function(elf_of(symbols), address).address;
}

struct function_bytes symbols_code(struct symbols *symbols, uint64_t address)
{
    Elf *elf = elf_of(symbols);
    const struct function *named = function_at(symbols, address);
    struct function function = named ? *named : frame_index_function(elf, address);
    GElf_Ehdr header;
    if (!function.size || !gelf_getehdr(elf, &header))
        return (struct function_bytes){0};
    return (struct function_bytes){elf_code_at(elf, function.address, function.size), function.address, function.size,
                                   header.e_machine};
}

const char *symbols_producer(struct symbols *symbols, uint64_t address)
{
    return debug_info_producer(debug_info_of(symbols), address);
}

void symbols_lines(struct symbols *symbols, uint64_t start, uint64_t size,
                   void (*visit)(void *data, uint64_t address, const char *file, unsigned line), void *data)
{
    debug_info_rows(debug_info_of(symbols), start, size, visit, data);
}

void symbols_calls(struct symbols *symbols, uint64_t start, uint64_t size,
                   void (*visit)(void *data, uint64_t end, const char *callee), void *data)
{
    Elf *elf = elf_of(symbols);
    for (struct elf_call call = {.end = start}; elf_next_call(elf, start, size, &call);) {
        const struct function *callee = call.slot ? NULL : function_at(symbols, call.target);
        const char *symbol = call.slot                                  ? elf_slot_symbol(elf, call.slot)
                             : callee && callee->address == call.target ? callee->symbol
                                                                        : NULL;
        if (symbol)
            visit(data, call.end, symbol);
    }
}

bool symbols_debug_is_apart(struct symbols *symbols)
{
    return debug_files_are_installed(symbols->debug_files);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void read_record(struct symbols *symbols)
{
    Elf_Scn *section = section_named(elf_of(symbols), RECORD_SECTION);
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    const char *text = data ? data->d_buf : NULL, *end = text ? text + data->d_size : NULL;
    for (const char *next; text && (next = memchr(text, '\0', (size_t)(end - text))); text = next + 1)
        if (!ARRAY_PUSH(&symbols->record, text))
            break;
    if (symbols->record.items)
        qsort(symbols->record.items, symbols->record.count, sizeof *symbols->record.items, by_text);
    symbols->record_was_read = true;
}

bool symbols_record_has(struct symbols *symbols, const char *entry)
{
    if (!symbols->record_was_read)
        read_record(symbols);
    return symbols->record.items &&
           bsearch(&entry, symbols->record.items, symbols->record.count, sizeof *symbols->record.items, by_text);
}

static const struct function *function_named(const struct symbols *symbols, const char *symbol)
{
    for (size_t i = 0; i < symbols->functions.count; i++)
        if (strcmp(symbols->functions.items[i].symbol, symbol) == 0)
            return &symbols->functions.items[i];
    return NULL;
}

/* Passes by lambdas that have no name. NULL if nothing was inlined there. */
static const char *innermost_inlined(struct symbols *symbols, uint64_t address)
{
    const char *innermost = NULL;
    struct source source;
    for (Dwarf_Die scope = {0}; debug_info_inlined(debug_info_of(symbols), address, &scope, &source);)
        if (source.name && strncmp(source.name, "operator()", strlen("operator()")) != 0)
            innermost = source.name;
    return innermost;
}

const char *symbols_enclosing(struct symbols *symbols, uint64_t address)
{
    const struct function *function = function_at(symbols, address);
    /* A body is named after its function, except by Clang before 17, whose names start with a dot. */
    char *symbol = function && *function->symbol != '.' ? symbol_without_suffix(function->symbol) : NULL;
    const struct function *host = symbol && may_be_fortran(symbol) ? function_named(symbols, symbol) : NULL;
    const char *declared = host ? debug_info_function(debug_info_of(symbols), host->address).name : NULL;
    const char *inlined = function && function->address != address ? innermost_inlined(symbols, address) : NULL;
    free(symbols->name);
    symbols->name = inlined || symbol
                        ? source_name(inlined ? inlined : symbol, inlined ? NULL : declared, symbols->has_fortran)
                        : NULL;
    free(symbol);
    return symbols->name;
}

static bool imports_hook(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *symbol = entry.st_shndx == SHN_UNDEF ? elf_strptr(elf, header.sh_link, entry.st_name) : NULL;
        if (symbol && (strcmp(symbol, HOOK_ENTER) == 0 || strcmp(symbol, PROBE_ENTER) == 0))
            return true;
    }
    return false;
}

bool file_calls_hooks(const char *path)
{
    elf_version(EV_CURRENT);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    bool calls = false;
    for (Elf_Scn *section = NULL; elf && !calls && (section = elf_nextscn(elf, section));)
        calls = imports_hook(elf, section);
    elf_end(elf);
    close(file);
    return calls;
}
