#include "disassembler.h"

#include "alloc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* What is used of llvm-c/Disassembler.h, which is the same in every release. So LLVM is not needed to build. */
static struct {
    struct disassembler *(*create)(const char *triple, const char *cpu, const char *features, void *data, int tag,
                                   void *operand_callback, void *symbol_callback);
    int (*set_options)(struct disassembler *, uint64_t options);
    size_t (*instruction)(struct disassembler *, const unsigned char *bytes, uint64_t size, uint64_t address,
                          char *text, size_t capacity);
} llvm;
enum { OPTION_OTHER_SYNTAX = 4 };

enum { OLDEST_LLVM = 11, NEWEST_LLVM = 30 };

static void *open_in(const char *folder)
{
    void *library = NULL;
    for (int version = NEWEST_LLVM; !library && version >= OLDEST_LLVM; version--) {
        library = dlopen(text_of("%slibLLVM-%d.so", folder, version), RTLD_LAZY);
        library = library ? library : dlopen(text_of("%slibLLVM.so.%d.1", folder, version), RTLD_LAZY);
    }
    return library;
}

/* The loader's path comes first, so that a module file can choose. */
static void *llvm_library(void)
{
    static void *library;
    static bool was_sought;
    static const char *const folders[] = {"", LLVM_FOLDER};
    for (size_t i = 0; !was_sought && !library && i < LENGTH(folders); i++)
        library = open_in(folders[i]);
    was_sought = true;
    return library;
}

struct disassembler *disassembler_open(const char *target, const char *triple, const char *features)
{
    static const char *const parts[] = {"TargetInfo", "TargetMC", "Disassembler"};
    void *library = llvm_library();
    if (!library)
        return NULL;
    for (size_t i = 0; i < LENGTH(parts); i++) {
        void (*initialise)(void) = dlsym(library, text_of("LLVMInitialize%s%s", target, parts[i]));
        if (!initialise)
            return NULL;
        initialise();
    }
    llvm.create = dlsym(library, "LLVMCreateDisasmCPUFeatures");
    llvm.set_options = dlsym(library, "LLVMSetDisasmOptions");
    llvm.instruction = dlsym(library, "LLVMDisasmInstruction");
    if (!llvm.create || !llvm.set_options || !llvm.instruction)
        return NULL;
    struct disassembler *disassembler = llvm.create(triple, "", features, NULL, 0, NULL, NULL);
    if (disassembler && strcmp(target, "X86") == 0 && !llvm.set_options(disassembler, OPTION_OTHER_SYNTAX))
        return NULL;
    return disassembler;
}

size_t disassemble(struct disassembler *disassembler, const unsigned char *bytes, size_t size,
                   char text[INSTRUCTION_TEXT])
{
    return llvm.instruction(disassembler, bytes, size, 0, text, INSTRUCTION_TEXT);
}
