#include "frame_index.h"

#include <string.h>

/* The version, and the encodings that all linkers write. A pointer, a count and pairs of 32-bit offsets follow. */
#define USUAL_START "\x01\x1b\x03\x3b"
enum { HEADER_SIZE = 12, ENTRY_SIZE = 8 };

static uint64_t start_in(const char *index, const GElf_Phdr *segment, uint64_t address)
{
    uint64_t start = address;
    uint32_t count;
    memcpy(&count, index + HEADER_SIZE - sizeof count, sizeof count);
    if (memcmp(index, USUAL_START, strlen(USUAL_START)) != 0 || count > (segment->p_filesz - HEADER_SIZE) / ENTRY_SIZE)
        return address;
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int32_t offset;
        memcpy(&offset, index + HEADER_SIZE + middle * ENTRY_SIZE, sizeof offset);
        if (segment->p_vaddr + (uint64_t)offset > address) {
            high = middle;
        } else {
            start = segment->p_vaddr + (uint64_t)offset;
            low = middle + 1;
        }
    }
    return start;
}

uint64_t frame_index_start(Elf *elf, uint64_t address)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME && segment.p_filesz >= HEADER_SIZE && segment.p_offset <= size &&
            segment.p_filesz <= size - segment.p_offset)
            return start_in(bytes + segment.p_offset, &segment, address);
    return address;
}
