#include "modules.h"

#include "arena.h"
#include "hooks_note.h"
#include "location.h"
#include "plugin_loader.h"
#include "process/originals.h"
#include "regions.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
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

/* No lock is held while the loader is asked or the plug-in runs: the loader has locks of its own, under which it runs
 * constructors that may be instrumented. */
static struct module *add(const struct module *found)
{
    char path[PATH_MAX];
    struct module *module = arena_allocate(sizeof *module);
    if (!module)
        return NULL;
    *module = *found;
    module->path = arena_copy(realpath(*found->path ? found->path : "/proc/self/exe", path) ? path : found->path);
    if (!module->path)
        return NULL;
    const struct plugin *plugin = filter_in_force ? plugin_load() : NULL;
    if (plugin)
        plugin->list_functions(module->path, filter_has_file_rules(filter_in_force), filter_function, module);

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
    struct guard guard;
    if (guard_begin(&guard))
        forget_unloaded();
    guard_end(&guard);
    return result;
}
