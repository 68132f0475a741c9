#include "adapter.h"
#include "arch/cpu.h"
#include "arch/text.h"

#include <cpuid.h>
#include <string.h>

#define POINTS TEXT(INSTR_RETURN_POINTS)

bool cpu_tells_name(char name[CPU_NAME_SIZE])
{
    unsigned brand[13] = {0};
    for (unsigned i = 0; i < 3; i++)
        __cpuid(0x80000002 + i, brand[4 * i], brand[4 * i + 1], brand[4 * i + 2], brand[4 * i + 3]);
    memcpy(name, brand, CPU_NAME_SIZE);
    return true;
}

/* XCR0 has the registers that the CPU has and the kernel saves. */
unsigned cpu_vector_bits(void)
{
    enum { YMM_STATE = 0x6, ZMM_STATE = 0xe6 };
    unsigned state = 0, unused, features;
    __cpuid(1, unused, unused, features, unused);
    if (features & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(state), "=d"(unused) : "c"(0));
    return (state & ZMM_STATE) == ZMM_STATE ? 512 : (state & YMM_STATE) == YMM_STATE ? 256 : 128;
}

/* Calls %rax, with the vector registers in the area at %r9, by XSAVE if %r8 says so. The mask has x87, SSE, AVX,
 * AVX-512 and APX. */
__asm__(".pushsection .text\n"
        ".globl call_keeping_registers\n .hidden call_keeping_registers\n"
        ".type call_keeping_registers, @function\n"
        "call_keeping_registers:\n"
        ".cfi_startproc\n"
        "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
        "push %rax\n push %rcx\n push %rdx\n push %rsi\n push %rdi\n push %r8\n push %r9\n push %r10\n push %r11\n"
        "and $-16, %rsp\n"
        "test %r8, %r8\n jz 1f\n"
        ".irp at, 512, 520, 528, 536, 544, 552, 560, 568\n movq $0, \\at(%r9)\n .endr\n"
        "mov $0x800e7, %eax\n xor %edx, %edx\n xsave (%r9)\n"
        "mov -24(%rbp), %rdx\n call *-8(%rbp)\n"
        "mov -56(%rbp), %r9\n mov $0x800e7, %eax\n xor %edx, %edx\n xrstor (%r9)\n jmp 2f\n"
        "1: fxsave (%r9)\n call *%rax\n mov -56(%rbp), %r9\n fxrstor (%r9)\n"
        "2: lea -72(%rbp), %rsp\n"
        "pop %r11\n pop %r10\n pop %r9\n pop %r8\n pop %rdi\n pop %rsi\n pop %rdx\n pop %rcx\n pop %rax\n"
        "pop %rbp\n .cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size call_keeping_registers, . - call_keeping_registers\n"
        ".popsection");

/* A point is a call, 3 bytes of padding, the distance to its entry of the table, and a signature.
 *
 * The rule for unwinders reads the word below the stack pointer, which is where the return address was. If that leads
 * into a point, it takes the address from the table. If not, the personality routine has put the real one back. */
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".cfi_startproc\n"
        ".cfi_personality 0x1b, return_point_personality\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_escape 0x16, 16, 30\n"                              /* the return address is the value of: */
        ".cfi_escape 0x77, 0x78, 0x06\n"                          /* word = [rsp - 8] */
        ".cfi_escape 0x12, 0x09, 0xf0, 0x1a, 0x23, 12, 0x94, 4\n" /* signature = 32 bits at (word & -16) + 12 */
        ".cfi_escape 0x0c, 0xcc, 0x72, 0x70, 0xcc\n"              /* ours */
        ".cfi_escape 0x2e, 0x28, 10, 0\n"                         /* if they differ, that is all */
        ".cfi_escape 0x09, 0xf0, 0x1a, 0x12, 0x23, 8, 0x94, 4, 0x22, 0x06\n" /* [point + 32 bits at point + 8] */
        ".fill 16, 1, 0xcc\n" /* Unwinders look up the byte before a return address. */
        ".globl instr_return_points\n"
        ".type instr_return_points, @function\n"
        "instr_return_points:\n"
        ".set .Lentry, 0\n"
        ".rept " POINTS "\n"
        "call returned\n .fill 3, 1, 0xcc\n .long return_points + .Lentry - . + 8\n .long 0xcc7072cc\n"
        ".set .Lentry, .Lentry + 16\n"
        ".endr\n"
        ".size instr_return_points, . - instr_return_points\n"
        ".cfi_endproc\n"

        ".type returned, @function\n"
        "returned:\n"
        ".cfi_startproc\n"
        "push %rdi\n .cfi_adjust_cfa_offset 8\n"
        "lea 8(%rsp), %rdi\n"
        "call end_tail_calls\n"
        "pop %rdi\n .cfi_adjust_cfa_offset -8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size returned, . - returned\n"
        ".popsection");

__asm__(".pushsection .text\n"
        ".irp name, swapcontext, dlopen, dlmopen, detoured_dlsym\n"
        ".globl \\name\n .type \\name, @function\n"
        "\\name: .cfi_startproc\n endbr64\n"
        ".irp saved, rdi, rsi, rdx\n push %\\saved\n .cfi_adjust_cfa_offset 8\n .endr\n"
        "lea 24(%rsp), %rdx\n call before_\\name\n"
        ".irp saved, rdx, rsi, rdi\n pop %\\saved\n .cfi_adjust_cfa_offset -8\n .endr\n"
        "jmp *%rax\n"
        ".cfi_endproc\n .size \\name, . - \\name\n"
        ".endr\n"
        ".hidden detoured_dlsym\n"
        ".popsection");
