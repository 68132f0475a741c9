/* Reads one input of a link. */
#include "inputs.h"

#include "compiler.h"
#include "files.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#define ENTER_HOOK "__cyg_profile_func_enter"

static const char noted_symbols[] =
    MPI_SYMBOLS " " MPI_LIBRARY_SYMBOLS " " GOMP_SYMBOLS " " OPENMP_API_SYMBOLS " " LIBOMP_SYMBOLS " " THREAD_SYMBOLS;

/* One object, alone or in an archive. */
struct object {
    struct input *input;
    bool calls_hooks, hooks_apart;
};

static void note_symbol(struct object *object, const char *name, bool defined)
{
    if (!strcmp(name, ENTER_HOOK))
        object->calls_hooks |= !defined;
    else if (matches_any(name, noted_symbols))
        words_push_once(defined ? &object->input->defines : &object->input->needs, format("%s", name));
}

static void read_symbol_table(struct object *object, Elf *elf, const GElf_Shdr *header, Elf_Data *data)
{
    GElf_Sym symbol;
    for (int i = (int)header->sh_info; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        bool defined = symbol.st_shndx != SHN_UNDEF;
        if (name && (defined || GELF_ST_BIND(symbol.st_info) != STB_WEAK))
            note_symbol(object, name, defined);
    }
}

static bool holds(const char *bytes, size_t size, const char *text)
{
    return memmem(bytes, size, text, strlen(text));
}

static bool records_hooks_apart(const char *options, size_t size)
{
    static const char *const gcc[] = {GCC_HOOKS_APART};
    return (holds(options, size, gcc[0]) && holds(options, size, gcc[1])) || holds(options, size, CLANG_HOOKS_APART);
}

static void read_elf(struct input *input, Elf *elf)
{
    GElf_Ehdr file;
    size_t names;
    if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names))
        return;
    input->shared = file.e_type == ET_DYN;
    struct object object = {.input = input};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            continue;
        Elf_Data *data;
        if (header.sh_type == (input->shared ? SHT_DYNSYM : SHT_SYMTAB))
            read_symbol_table(&object, elf, &header, elf_getdata(section, NULL));
        else if (!strcmp(name, ".GCC.command.line") && (data = elf_getdata(section, NULL)) && data->d_buf)
            object.hooks_apart |= records_hooks_apart(data->d_buf, data->d_size);
    }
    input->merged_hooks |= !input->shared && object.calls_hooks && !object.hooks_apart;
}

static void read_any(struct input *input, int descriptor, Elf *elf)
{
    if (elf_kind(elf) == ELF_K_ELF) {
        read_elf(input, elf);
    } else if (elf_kind(elf) == ELF_K_AR) {
        Elf_Cmd command = ELF_C_READ_MMAP;
        for (Elf *member; (member = elf_begin(descriptor, command, elf)); elf_end(member)) {
            read_any(input, descriptor, member);
            command = elf_next(member);
        }
    }
}

struct input input_read(const char *path)
{
    struct input input = {.path = path};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return input;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    read_any(&input, descriptor, elf);
    elf_end(elf);
    close(descriptor);
    return input;
}
