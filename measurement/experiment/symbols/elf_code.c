#include "elf_code.h"

#include <string.h>

const unsigned char *elf_code_at(Elf *elf, uint64_t address, uint64_t size)
{
    size_t file_size;
    const char *bytes = elf_rawfile(elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_offset <= file_size &&
            segment.p_filesz <= file_size - segment.p_offset && offset < segment.p_filesz &&
            size <= segment.p_filesz - offset)
            return (const unsigned char *)bytes + segment.p_offset + offset;
    }
    return NULL;
}

uint64_t elf_section_end(Elf *elf, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC && address - header.sh_addr < header.sh_size)
            return header.sh_addr + header.sh_size;
    return address;
}

static int32_t word_at(const unsigned char *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The signed field of `bits` bits that starts at bit `lowest`. */
static int64_t signed_field(uint32_t word, int lowest, int bits)
{
    return (int32_t)(word << (32 - lowest - bits)) >> (32 - bits);
}

enum { STUB_SIZE = 12 }; /* as much of an entry of the procedure linkage table as names its slot */

/* [endbr64] [bnd] jmp *slot(%rip) */
static uint64_t x86_slot_of_stub(Elf *elf, uint64_t address)
{
    const unsigned char *stub = elf_code_at(elf, address, STUB_SIZE);
    if (!stub)
        return 0;
    size_t jump = memcmp(stub, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    jump += stub[jump] == 0xf2;
    return memcmp(stub + jump, "\xff\x25", 2) == 0 ? address + jump + 6 + (uint64_t)word_at(stub + jump + 2) : 0;
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset] */
static uint64_t aarch64_slot_of_stub(Elf *elf, uint64_t address)
{
    const unsigned char *stub = elf_code_at(elf, address, STUB_SIZE);
    if (!stub)
        return 0;
    size_t first = (uint32_t)word_at(stub) == 0xd503245f ? 4 : 0;
    uint32_t page = (uint32_t)word_at(stub + first), load = (uint32_t)word_at(stub + first + 4);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (uint64_t)(signed_field(page, 5, 19) * 4) + (page >> 29 & 3);
    return (((address + first) >> 12) + pages) * 4096 + (uint64_t)(load >> 10 & 0xfff) * 8;
}

/* Each looks at the bytes before `end`, of which there are `count`. */

static bool x86_call(Elf *elf, const unsigned char *end, uint64_t count, struct elf_call *call)
{
    if (count >= 5 && end[-5] == 0xe8) {
        call->target = call->end + (uint64_t)word_at(end - 4);
        call->slot = x86_slot_of_stub(elf, call->target);
    } else if (count >= 6 && end[-6] == 0xff && end[-5] == 0x15) {
        call->slot = call->end + (uint64_t)word_at(end - 4);
    }
    return call->target || call->slot;
}

static bool aarch64_call(Elf *elf, const unsigned char *end, uint64_t count, struct elf_call *call)
{
    if (count % 4 || (uint32_t)word_at(end - 4) >> 26 != 0x25)
        return false;
    call->target = call->end - 4 + (uint64_t)(signed_field((uint32_t)word_at(end - 4), 0, 26) * 4);
    call->slot = aarch64_slot_of_stub(elf, call->target);
    return true;
}

bool elf_next_call(Elf *elf, uint64_t start, uint64_t size, struct elf_call *call)
{
    GElf_Ehdr header;
    const unsigned char *bytes = elf_code_at(elf, start, size);
    if (!bytes || !gelf_getehdr(elf, &header) || (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return false;
    for (uint64_t count = call->end - start + 1; count <= size; count++) {
        *call = (struct elf_call){.end = start + count};
        if ((header.e_machine == EM_X86_64 ? x86_call : aarch64_call)(elf, bytes + count, count, call))
            return true;
    }
    return false;
}

static const char *relocated_symbol(Elf *elf, const GElf_Shdr *relocations, const GElf_Rela *entry)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *table = elf_getscn(elf, relocations->sh_link);
    if (!GELF_R_SYM(entry->r_info) || !table || !gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(entry->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* Linkers put the relative relocations first, but not among those of the procedure linkage table. */
static bool is_relative(const GElf_Shdr *header, Elf_Data *data, const GElf_Rela *entry)
{
    GElf_Rela first;
    return !GELF_R_SYM(entry->r_info) && !header->sh_info && gelf_getrela(data, 0, &first) &&
           first.r_info == entry->r_info;
}

/* From the end, as a large program has very many relative relocations. */
const char *elf_slot_symbol(Elf *elf, uint64_t slot)
{
    size_t count = 0;
    for (elf_getshdrnum(elf, &count); count--;) {
        GElf_Shdr header;
        GElf_Rela entry;
        Elf_Scn *section = elf_getscn(elf, count);
        bool is_dynamic = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC;
        Elf_Data *data = is_dynamic ? elf_getdata(section, NULL) : NULL;
        for (int i = data ? (int)(data->d_size / sizeof entry) : 0;
             i-- && gelf_getrela(data, i, &entry) && !is_relative(&header, data, &entry);)
            if (entry.r_offset == slot)
                return relocated_symbol(elf, &header, &entry);
    }
    return NULL;
}
