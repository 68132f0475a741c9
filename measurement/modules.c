#include "modules.h"

#include "arena.h"
#include "array.h"
#include "files.h"
#include "hash.h"
#include "hooks_note.h"
#include "location.h"
#include "plugin_loader.h"
#include "process/originals.h"
#include "process/own_stack.h"
#include "regions.h"
#include "sampling.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

static LIST(struct module) modules;
static struct lock lock;
static const struct filter *filter_in_force;
static struct map excluded; /* by module and address */

struct module *modules_first(void)
{
    return acquire(modules.first);
}

const ElfW(Phdr) * module_segment(const struct module *module, uintptr_t address, size_t size)
{
    for (const ElfW(Phdr) *segment = module->segments; segment < module->segments + module->segment_count; segment++) {
        uintptr_t offset = address - module->base - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz && size <= segment->p_memsz - offset)
            return segment;
    }
    return NULL;
}

static void read_notes(struct module *module, const ElfW(Phdr) * segment)
{
    const char *next = (const char *)(module->base + segment->p_vaddr), *end = next + segment->p_memsz;
    uintptr_t padding = segment->p_align == 8 ? 7 : 3;
    while (next + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)next;
        const char *owner = (const char *)(note + 1);
        const char *content = (const char *)(((uintptr_t)owner + note->n_namesz + padding) & ~padding);
        next = (const char *)(((uintptr_t)content + note->n_descsz + padding) & ~padding);
        if (content + note->n_descsz > end)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" && strcmp(owner, "GNU") == 0 &&
            note->n_descsz <= LONGEST_BUILD_ID) {
            module->build_id_size = note->n_descsz;
            memcpy(module->build_id, content, note->n_descsz);
        }
        if (note->n_type == HOOKS_NOTE_APART && note->n_namesz == sizeof HOOKS_NOTE_OWNER &&
            strcmp(owner, HOOKS_NOTE_OWNER) == 0)
            module->has_hooks_apart = true;
    }
}

static struct module describe(const struct dl_phdr_info *info)
{
    struct module module = {.path = info->dlpi_name,
                            .base = info->dlpi_addr,
                            .segments = info->dlpi_phdr,
                            .segment_count = info->dlpi_phnum,
                            .start = UINTPTR_MAX};
    for (const ElfW(Phdr) *segment = module.segments; segment < module.segments + module.segment_count; segment++) {
        uintptr_t start = module.base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < module.start)
            module.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module.end)
            module.end = start + segment->p_memsz;
        if (segment->p_type == PT_NOTE)
            read_notes(&module, segment);
    }
    return module;
}

struct search {
    uintptr_t address; /* find the module that holds it, */
    size_t skip;       /* or without one, that which comes after so many */
    struct module found;
};

static int visit_loaded(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!search->address && search->skip--)
        return false;
    search->found = describe(info);
    return !search->address || (search->address >= search->found.start && search->address < search->found.end);
}

static struct module *known_at(uintptr_t address)
{
    FOR_LIST(struct module, module, modules.first)
        if (!peek(module->is_unloaded) && address >= module->start && address < module->end)
            return module;
    return NULL;
}

static void filter_function(void *data, uint64_t address, const char *name, const char *mangled, const char *file)
{
    struct module *module = data;
    if (!filter_excludes(filter_in_force, name, mangled, file))
        return;
    lock_take(&lock);
    map_put(&excluded, (uintptr_t)module, module->base + address, module);
    lock_release(&lock);
}

bool module_excludes(const struct module *module, uintptr_t function)
{
    return map_get(&excluded, (uintptr_t)module, function);
}

static void filter_functions(void *data)
{
    const struct module *module = data;
    const struct plugin *plugin = plugin_load();
    if (plugin)
        plugin->list_functions(module->path, filter_has_file_rules(filter_in_force), filter_function, data);
}

/* The loader's name may be relative to a directory that the program has left since. The kernel knows the file by the
 * bounds of its first segment. */
static bool find_file(const struct module *module, char path[PATH_MAX])
{
    if (!*module->path)
        return realpath("/proc/self/exe", path);
    const ElfW(Phdr) *first = *module->path == '/' ? NULL : module_segment(module, module->start, 1);
    if (first) {
        uintptr_t page = (uintptr_t)getpagesize();
        char link[64];
        snprintf(link, sizeof link, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, module->start & -page,
                 (module->start + first->p_filesz + page - 1) & -page);
        if (realpath(link, path))
            return true;
    }
    return realpath(module->path, path);
}

/* No lock is held while the loader is asked or the plug-in runs: the loader has locks of its own, under which it runs
 * constructors that may be instrumented. */
static struct module *add(const struct module *found)
{
    char path[PATH_MAX];
    struct module *module = arena_allocate(sizeof *module);
    if (!module)
        return NULL;
    *module = *found;
    module->path = arena_copy(find_file(found, path) ? path : found->path);
    if (!module->path)
        return NULL;
    if (filter_in_force)
        run_with_room(filter_functions, module);

    lock_take(&lock);
    struct module *earlier = known_at(module->start);
    if (!earlier)
        LIST_APPEND(modules, module);
    lock_release(&lock);
    return earlier ? earlier : module;
}

struct module *module_at(uintptr_t address)
{
    struct module *module = known_at(address);
    struct search search = {.address = address};
    return module || !address || !dl_iterate_phdr(visit_loaded, &search) ? module : add(&search.found);
}

static enum module_kind kind_by_name(const char *name)
{
    static const struct {
        const char *start;
        enum module_kind kind;
    } kinds[] = {{"libinstr-gomp.", MODULE_OPENMP}, {MPI_ADAPTER_NAME, MODULE_MPI_ADAPTER},
                 {"libinstr.", MODULE_OURS},        {"libinstr-", MODULE_OURS},
                 {"libgomp.", MODULE_OPENMP},       {"libomp.", MODULE_OPENMP},
                 {"libiomp5.", MODULE_OPENMP},      {"libc.so", MODULE_LIBC},
                 {"ld-linux", MODULE_LIBC},         {"linux-vdso.", MODULE_LIBC}};
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (strncmp(name, kinds[i].start, strlen(kinds[i].start)) == 0)
            return kinds[i].kind;
    return MODULE_PROGRAM;
}

/* Under the lock. realpath may allocate. */
static const char *lasting_path(const char *name)
{
    static char start[PATH_MAX], path[PATH_MAX];
    if (!*name) {
        long size = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
        path[size > 0 ? size : 0] = '\0';
        return arena_copy(path);
    }
    bool is_relative = *name != '/' && strchr(name, '/') && syscall(SYS_getcwd, start, sizeof start) > 0 &&
                       format_text(path, sizeof path, "%s/%s", start, name);
    return arena_copy(is_relative ? path : name);
}

/* The loader may give only one segment of the program, but a library whole, with its header first. */
static struct module describe_found(const struct dl_find_object *found)
{
    struct dl_phdr_info info = {.dlpi_addr = found->dlfo_link_map->l_addr, .dlpi_name = found->dlfo_link_map->l_name};
    const ElfW(Ehdr) *header = found->dlfo_map_start;
    if (!*info.dlpi_name) {
        info.dlpi_phdr = (const void *)getauxval(AT_PHDR);
        info.dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff == sizeof *header) {
        info.dlpi_phdr = (const void *)(header + 1);
        info.dlpi_phnum = header->e_phnum;
    }
    return describe(&info);
}

struct module *module_running(uintptr_t address, uintptr_t *base)
{
    static struct map by_file;
    struct dl_find_object found;
    *base = 0;
    /* Not linked by name: a toolchain that brings an older libc to link against would then refuse this library. */
    if (ORIGINAL(_dl_find_object)((void *)address, &found) != 0 || !found.dlfo_link_map)
        return NULL;
    struct module draft = describe_found(&found);
    uint64_t name = hash_text(0, draft.path), build = hash_bytes(0, draft.build_id, draft.build_id_size);
    struct module *module = map_get(&by_file, name, build);
    if (!module && !arena_is_exhausted()) {
        lock_take(&lock);
        module = map_get(&by_file, name, build);
        draft.kind = kind_by_name(basename(draft.path));
        draft.is_unloaded = true; /* as far as hooks are concerned */
        if (!module && (draft.path = lasting_path(draft.path)) && (module = arena_allocate(sizeof *module))) {
            *module = draft;
            LIST_APPEND(modules, module);
            map_put(&by_file, name, build, module);
        }
        lock_release(&lock);
    }
    *base = module ? draft.base : 0;
    return module;
}

void modules_use_filter(const struct filter *filter)
{
    filter_in_force = filter;
    for (size_t index = 0;; index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(visit_loaded, &search))
            return;
        add(&search.found);
    }
}

static void forget(struct module *module)
{
    poke(module->is_unloaded, true);
    regions_unload(module);
}

void instr_library_end(const void *code)
{
    struct module *module = known_at((uintptr_t)code);
    if (module)
        forget(module);
}

static void forget_unloaded(void)
{
    FOR_LIST(struct module, module, modules.first) {
        struct search search = {.address = module->start};
        if (peek(module->is_unloaded))
            continue;
        if (dl_iterate_phdr(visit_loaded, &search) && search.found.segments == module->segments &&
            memcmp(search.found.build_id, module->build_id, sizeof module->build_id) == 0)
            continue;
        forget(module);
    }
}

/* Taken over, because the next library may be given the same addresses. */
INSTR_EXPORT int dlclose(void *handle)
{
    int result = ORIGINAL(dlclose)(handle);
    instr_unwind_forget();
    struct guard guard;
    if (guard_begin(&guard))
        forget_unloaded();
    guard_end(&guard);
    return result;
}
