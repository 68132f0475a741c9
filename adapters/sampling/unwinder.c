/* libunwind's walk of the own process asks dl_iterate_phdr, whose lock a sample may have interrupted, and trusts the
 * addresses that it computes. So this uses its interface for other processes, and answers the questions itself: with
 * the loader's lock-free _dl_find_object, and with reads that cannot fault. The library is opened privately, as its
 * _Unwind functions would otherwise take over the program's exceptions. */
#include "unwinder.h"

#include "interpose.h"
#include "sampling.h"

#ifdef __x86_64__

#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, KNOWN_PAGES = 16, CACHED_RULES = 4096 };

/* Exported for libunwind's own ptrace library, but in no header. */
#define search_table UNW_OBJ(dwarf_search_unwind_table)
int search_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);

#define FUNCTIONS(ROW)                  \
    ROW(create, unw_create_addr_space)  \
    ROW(cache, unw_set_caching_policy)  \
    ROW(size_cache, unw_set_cache_size) \
    ROW(flush, unw_flush_cache)         \
    ROW(begin, unw_init_remote)         \
    ROW(step, unw_step)                 \
    ROW(read, unw_get_reg)              \
    ROW(search, search_table)
#define TEXT(symbol) #symbol

static struct {
#define MEMBER(member, function) __typeof__(&function) member;
    FUNCTIONS(MEMBER)
} library;
static unw_addr_space_t space;

struct walk {
    const ucontext_t *context;
    uintptr_t readable[KNOWN_PAGES];
};

/* The kernel reads a signal set before it looks at what to do with it. */
static bool is_readable(struct walk *walk, uintptr_t address)
{
    uintptr_t page = address & -(uintptr_t)PAGE, *known = &walk->readable[address / PAGE % KNOWN_PAGES];
    if (page && *known != page && syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) && errno == EINVAL)
        *known = page;
    return page && *known == page;
}

static int access_memory(unw_addr_space_t unused, unw_word_t address, unw_word_t *value, int writes, void *walk)
{
    (void)unused;
    if (writes || !is_readable(walk, address) || !is_readable(walk, address + sizeof *value - 1))
        return -UNW_EINVAL;
    memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

static int access_register(unw_addr_space_t unused, unw_regnum_t number, unw_word_t *value, int writes, void *walk)
{
    (void)unused;
    static const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    if (writes || (unsigned)number > UNW_X86_64_RIP)
        return -UNW_EBADREG;
    *value = (unw_word_t)((struct walk *)walk)->context->uc_mcontext.gregs[by_dwarf_number[number]];
    return 0;
}

/* The start of .eh_frame_hdr, in the encodings that all linkers write. */
struct frame_index {
    unsigned char encodings[4];
    int32_t frames;
    uint32_t count;
    int32_t table[][2];
};

static int find_function(unw_addr_space_t unused, unw_word_t code, unw_proc_info_t *function, int in_full, void *walk)
{
    (void)unused;
    struct dl_find_object module;
    const struct frame_index *index =
        ORIGINAL(_dl_find_object)((void *)code, &module) == 0 ? module.dlfo_eh_frame : NULL;
    if (!index || !is_readable(walk, (uintptr_t)index) || memcmp(index->encodings, "\x01\x1b\x03\x3b", 4) != 0)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {.start_ip = (unw_word_t)module.dlfo_map_start,
                            .end_ip = (unw_word_t)module.dlfo_map_end,
                            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                            .u.rti = {.segbase = (unw_word_t)index,
                                      .table_len = index->count * sizeof index->table[0] / sizeof(unw_word_t),
                                      .table_data = (unw_word_t)index->table}};
    return library.search(space, code, &table, function, in_full, walk);
}

/* libunwind gives back by itself what its search has allocated. */
static void release_function(unw_addr_space_t unused, unw_proc_info_t *function, void *walk)
{
    (void)unused, (void)function, (void)walk;
}

static int find_generated_code(unw_addr_space_t unused, unw_word_t *list, void *walk)
{
    (void)unused, (void)walk;
    *list = 0;
    return -UNW_ENOINFO;
}

bool unwinder_start(void)
{
    void *file = dlopen(LIBUNWIND_FILE, RTLD_NOW | RTLD_LOCAL);
#define FIND(member, function) &&(library.member = dlsym(file, TEXT(function)))
    if (!(file FUNCTIONS(FIND))) {
        instr_warn("samples will have no call paths: %s", dlerror());
        return false;
    }
    space = library.create(&(unw_accessors_t){.find_proc_info = find_function,
                                              .put_unwind_info = release_function,
                                              .get_dyn_info_list_addr = find_generated_code,
                                              .access_mem = access_memory,
                                              .access_reg = access_register},
                           0);
    if (!space)
        return false;
    library.cache(space, UNW_CACHE_GLOBAL);
    library.size_cache(space, CACHED_RULES, 0);
    return true;
}

bool instr_unwind(const ucontext_t *context, bool (*visit)(void *data, uintptr_t code, uintptr_t stack), void *data)
{
    struct walk walk = {.context = context};
    unw_cursor_t cursor;
    int progress = library.begin(&cursor, space, &walk) == 0 ? 1 : -1;
    for (unw_word_t code, stack, is_return = false; progress > 0; is_return = true) {
        if (library.read(&cursor, UNW_REG_IP, &code) != 0 || library.read(&cursor, UNW_REG_SP, &stack) != 0)
            return false;
        if (!code)
            return true;
        if (!visit(data, code - is_return, stack))
            return false;
        progress = library.step(&cursor);
    }
    return progress == 0;
}

void instr_unwind_forget(void)
{
    if (space)
        library.flush(space, 0, 0);
}

#else

bool unwinder_start(void)
{
    instr_warn("samples will have no call paths: stacks are unwound only on x86-64.");
    return false;
}

bool instr_unwind(const ucontext_t *context, bool (*visit)(void *data, uintptr_t code, uintptr_t stack), void *data)
{
    (void)context, (void)visit, (void)data;
    return false;
}

void instr_unwind_forget(void)
{
}

#endif
