/* The CPU. All that depends on it is in this folder: the headers here are the contract, and the build picks the one of
 * x86_64/, aarch64/ and generic/ that keeps it. Each has its constants and inline functions in this_cpu.h.
 *
 * HAS_PROBES       Whether probes.h, code.h and assembly_dialect.h have anything behind them.
 * CALLERS_STACK()  The stack pointer with which the function that says so was called.
 * CALL_SLOT, ADDRESS_SLOT  The types of the relocations that fill an offset table, for calls and for other uses.
 * TIMERS_DEFERRED_SINCE    The Linux from which CONFIG_POSIX_CPU_TIMERS_TASK_WORK is sure to be set, as
 *                          KERNEL_VERSION gives it.
 */
#pragma once

#include "this_cpu.h"

/* Never calls anything. 0 if there is no counter. */
static inline uint64_t read_counter(void);

/* Whether the counter is steady, and in step on all CPUs. The name is that of the kernel's choice, with its newline. */
static inline bool counter_is_steady(const char *clock_source);

/* Thread-local data lies around it. NULL if its layout is not known. */
static inline void **thread_pointer(void);

/* Copies to another thread's pointer what libc expects of this one's. */
static inline void thread_pointer_prepare(void **other);

/* Fills `name` if the CPU tells its model's. */
enum { CPU_NAME_SIZE = 49 };
bool cpu_tells_name(char name[CPU_NAME_SIZE]);

/* The width of the widest vectors of floating-point numbers that programs may use, or 0 if that is not known. */
unsigned cpu_vector_bits(void);
