/* Keeps the machine code in which samples fell: see machine_code.h. */
#pragma once

#include "local_experiment.h"
#include "symbols.h"
#include "unify.h"

#include <stdio.h>

/* What is known of one of a snapshot's modules. */
struct module_info {
    bool is_known, with_source;
    struct symbols *symbols; /* may be NULL */
    def_id name;
};

/* Copies the function that holds `address` into `code`, unless it is there. NULL if its code cannot be had. */
struct function_code *copy_function(struct machine_code *code, struct symbols *symbols, const char *module,
                                    uint64_t address, bool with_source);

/* Once the process's frames have their lines and estimates. `modules` are by one more than their number. */
void add_sampled_code(struct local_experiment *local, const struct local_process *process,
                      const struct snapshot *snapshot, const struct module_info *modules);

/* Collective. Sums the code on the way to rank 0, and writes it to that rank's `file`, which may be NULL. */
bool sampled_code_write(const struct local_experiment *local, const struct unified *unified,
                        const struct transport *transport, FILE *file);
