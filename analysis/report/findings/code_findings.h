/* What the findings about machine code share. */
#pragma once

#include "detection.h"
#include "profile_code.h"

/* A loop or function that would be faster if it were compiled otherwise. */
struct candidate {
    const struct hot_function *function;
    const struct hot_loop *loop; /* may be NULL */
    def_id path;                 /* the user's */
    unsigned cause;              /* those with the same get the same advice */
    double cpu_seconds;
    double gain; /* in run time */
};

struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

/* The profile's code, with the functions analysed that the user can rebuild. NULL if those are too little of the run
 * for a finding, which saves loading the disassembler. */
struct profile_code *users_code(const struct search *search);
bool is_analysed_users(const struct profile_code *code, const struct hot_function *function);

/* `share` is the part of its CPU time that could be won. */
void add_candidate(struct candidates *candidates, const struct search *search, struct candidate candidate,
                   double share);

/* Calls `describe` for each set of candidates with one cause, the most promising first, and reports what it gives with
 * their gain and place. With `by_function`, those of a function that has enough for a finding make a set of their own.
 */
void report_candidates(struct search *search, struct candidates *candidates, bool by_function,
                       struct finding (*describe)(const struct profile_code *code, struct candidates set));

/* "1.2 s of CPU time (35%)" */
const char *cpu_time_text(const struct profile *profile, struct candidates set);

/* "at a.c:3, a.c:9 and 2 more", or without lines "in f" */
const char *places_text(const struct profile *profile, struct candidates set);

/* The function of the first, and " and elsewhere" if the others hold much of the gain. */
const char *owner_text(const struct profile *profile, struct candidates set);

/* The part of a loop's time that vectors could win, after what counters tell. */
double share_after_memory(const struct profile_code *code, const struct hot_loop *loop, double share);

/* What the code shows of the hottest loop in a function, as advice; NULL if no loop holds much of its time. */
const char *loop_advice(const struct search *search, def_id path);
