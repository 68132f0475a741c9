#include "adapter.h"
#include "arch/cpu.h"
#include "arch/text.h"

#include <sys/auxv.h>
#include <sys/prctl.h>

#define POINTS TEXT(INSTR_RETURN_POINTS)

bool cpu_tells_name(char name[CPU_NAME_SIZE])
{
    *name = '\0';
    return false;
}

/* Bit 0 is SVE and bit 1 SME. getauxval touches no vector register. */
unsigned long vector_features(void)
{
    enum { SVE_BIT = 22, SME_BIT = 23, ASKED = 4 };
    static unsigned long known;
    unsigned long features = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!features) {
        features = ASKED | (getauxval(AT_HWCAP) >> SVE_BIT & 1) | (getauxval(AT_HWCAP2) >> SME_BIT & 1) << 1;
        __atomic_store_n(&known, features, __ATOMIC_RELAXED);
    }
    return features;
}

unsigned cpu_vector_bits(void)
{
    int sve = vector_features() & 1 ? prctl(PR_SVE_GET_VL) : -1;
    return sve < 0 ? 128 : 8 * (unsigned)(sve & PR_SVE_VL_LEN_MASK);
}

__asm__(".pushsection .text\n"
        ".arch_extension sve\n"

        ".macro begin name\n"
        ".balign 16\n .type \\name, %function\n"
        "\\name: .cfi_startproc\n"
        "hint 34\n" /* bti c */
        ".endm\n"

        ".macro finish name\n"
        ".cfi_endproc\n .size \\name, . - \\name\n"
        ".endm\n"

        ".macro open_frame size\n"
        "stp x29, x30, [sp, -\\size]!\n"
        ".cfi_def_cfa_offset \\size\n .cfi_offset x29, -\\size\n .cfi_offset x30, 8 - \\size\n"
        "mov x29, sp\n"
        ".endm\n"

        ".macro close_frame size\n"
        "ldp x29, x30, [sp], \\size\n"
        ".cfi_def_cfa_offset 0\n .cfi_restore x29\n .cfi_restore x30\n"
        ".endm\n"

        /* ---- Vector registers. Any change of one clears the part that only SVE sees ---- */

        ".macro each_vector move\n"
        "tbnz x20, 0, 1f\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "\\move q\\n, [x19, 16 * \\n]\n"
        ".endr\n"
        "b 2f\n"
        "1: add x9, x19, 512\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        ".if \\n < 16\n \\move p\\n, [x19, \\n, mul vl]\n .endif\n"
        "\\move z\\n, [x9, \\n, mul vl]\n"
        ".endr\n"
        "2:\n"
        ".endm\n"

        /* SME's streaming mode has SVE's registers, and forbids instructions that libc uses. Bit 1 of x20 stays set
         * only in that mode. */
        ".globl call_keeping_registers\n .hidden call_keeping_registers\n"
        "begin call_keeping_registers\n"
        "open_frame 48\n"
        "stp x19, x20, [sp, 16]\n .cfi_offset x19, -32\n .cfi_offset x20, -24\n"
        "mov x19, x4\n and x20, x5, 1\n"
        "tbz x5, 1, 3f\n mrs x9, s3_3_c4_c2_2\n tbz x9, 0, 3f\n mov x20, 3\n" /* svcr */
        "3: mrs x9, fpsr\n str x9, [sp, 32]\n"
        "each_vector str\n"
        "tbz x20, 1, 4f\n .inst 0xd503427f\n" /* smstop sm */
        "4: mov x9, x3\n mov x3, 1\n blr x9\n"
        "tbz x20, 1, 5f\n .inst 0xd503437f\n" /* smstart sm */
        "5: each_vector ldr\n"
        "ldr x9, [sp, 32]\n msr fpsr, x9\n"
        "ldp x19, x20, [sp, 16]\n .cfi_restore x19\n .cfi_restore x20\n"
        "close_frame 48\n"
        "ret\n"
        "finish call_keeping_registers\n"

        /* ---- What a pad calls ---- */

        ".macro each_register move\n"
        "\\move x0, x1, [sp, 16]\n \\move x2, x3, [sp, 32]\n \\move x4, x5, [sp, 48]\n \\move x6, x7, [sp, 64]\n"
        "\\move x8, x9, [sp, 80]\n \\move x10, x11, [sp, 96]\n \\move x12, x13, [sp, 112]\n"
        "\\move x14, x15, [sp, 128]\n \\move x16, x18, [sp, 144]\n"
        ".endm\n"

        ".macro keeper name, body\n"
        "begin \\name\n"
        "open_frame 160\n"
        "mrs x16, nzcv\n each_register stp\n"
        "add x0, sp, 160 + 24\n mov x1, x30\n bl \\body\n"
        "each_register ldp\n msr nzcv, x16\n"
        "close_frame 160\n"
        "ret\n"
        "finish \\name\n"
        ".endm\n"

        ".irp name, instr_probe_enter, instr_probe_exit, instr_probe_tail_call\n"
        ".globl \\name\n keeper \\name, \\name\\()_body\n"
        ".endr\n"
        "keeper keep_and_end_tail_calls, end_tail_calls\n"

        /* ---- Return points ----
         * A point is a landing pad for setcontext, a call, and the distance to its entry of the table. The link
         * register leads into it, so the rule for unwinders starts from that.
         *
         * libgcc tells frames apart by their stack pointers, and a point has that of the function it returns to. The
         * frame beyond a signal's is an exception, so the points pose as that, and give the address of the call itself.
         */
        ".balign 16\n"
        ".cfi_startproc\n"
        ".cfi_signal_frame\n"
        ".cfi_escape 0x16, 30, 21\n"                                   /* the return address is the value of: */
        ".cfi_escape 0x8e, 0\n"                                        /* x30 */
        ".cfi_escape 0x0e, 0xf0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0\n" /* without a signature or an offset */
        ".cfi_escape 0x1a, 0x12, 0x23, 8, 0x94, 4, 0x22, 0x06\n"       /* [point + 32 bits at point + 8] */
        ".cfi_escape 0x34, 0x1c\n"                                     /* - 4 */
        ".zero 16\n"                                                   /* Unwinders look up the byte before. */
        ".globl instr_return_points\n"
        ".type instr_return_points, %function\n"
        "instr_return_points:\n"
        ".set .Lentry, 0\n"
        ".rept " POINTS "\n"
        "hint 36\n bl returned\n .word return_points + .Lentry - . + 8\n .word 0\n"
        ".set .Lentry, .Lentry + 16\n"
        ".endr\n"
        "finish instr_return_points\n"

        "begin returned\n"
        "stp x16, x17, [sp, -32]!\n .cfi_def_cfa_offset 32\n"
        "str x30, [sp, 24]\n .cfi_offset x30, -8\n"
        "bl keep_and_end_tail_calls\n"
        "ldr x30, [sp, 24]\n .cfi_restore x30\n"
        "ldp x16, x17, [sp], 32\n .cfi_def_cfa_offset 0\n"
        "ret\n"
        "finish returned\n"

        /* ---- Detours ---- */

        ".irp name, swapcontext, dlopen, dlmopen, detoured_dlsym\n"
        ".globl \\name\n begin \\name\n"
        "stp x0, x1, [sp, -32]!\n .cfi_def_cfa_offset 32\n"
        "stp x2, x30, [sp, 16]\n .cfi_offset x30, -8\n"
        "add x2, sp, 24\n bl before_\\name\n mov x16, x0\n"
        "ldp x2, x30, [sp, 16]\n .cfi_restore x30\n"
        "ldp x0, x1, [sp], 32\n .cfi_def_cfa_offset 0\n"
        "br x16\n"
        "finish \\name\n"
        ".endr\n"
        ".hidden detoured_dlsym\n"
        ".popsection");
