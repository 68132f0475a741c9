/* The work of the background thread, which process/background_thread.h starts. That thread may have no thread-local
 * data but errno, so its work calls only files.h, clock.h and libc's plain string functions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Call these three before the thread starts. `work` and `watch` return the nanoseconds until their next call.
 * `periodic` is called every few seconds. There may be two watches, which are called only if the thread runs anyway and
 * has its own file descriptor table. */
void background_add_task(uint64_t first_delay, uint64_t (*work)(void));
void background_add_periodic(void (*periodic)(void));
void background_add_watch(uint64_t first_delay, uint64_t (*watch)(void));

/* In the child of a fork, where the thread is gone. */
void background_forget_work(void);

/* Runs the task now. */
void background_wake(void);

bool background_is_caller(void);

/* For the code that starts and ends the thread. The work returns after background_quit. */
extern pid_t background_thread_id;
bool background_is_needed(void);
void background_work(bool has_own_descriptors);
void background_quit(void);
