/* One thread that works beside the program without its noticing.
 *
 * It is hidden from libc, which would otherwise leave its single-threaded fast paths and wait for it after a
 * pthread_exit from main. It takes no signals and shares no file descriptors. The price is that `work` has no
 * thread-local data but errno, and may call only files.h, clock.h and libc's plain string functions. */
#pragma once

#include <stdint.h>

/* Before the start: has `chore` called every few seconds, under the same rules. */
void background_add_chore(void (*chore)(void));

/* `work` gives the nanoseconds until it is to be called again. If it is NULL, a thread starts only for a chore. */
void background_start(uint64_t first_delay, uint64_t (*work)(void));

/* Calls `work` now. */
void background_wake(void);
