/* One function's machine code, decoded and weighed by its samples.
 *
 * A sample lands after the instruction that took the time, so it tells little more than its basic block. A block's time
 * is therefore spread evenly over its instructions. Only the arithmetic that one line has in a block divides its sum by
 * cost: of a packed multiplication and the scalar additions of its results, the additions take the time. A maths call
 * weighs what its callee took.
 */
#pragma once

#include "build.h"
#include "machine_code.h"
#include "obstacles.h"

enum { WIDTH_COUNT = 5 }; /* scalable, and from 64 to 512 bits */

/* The weights of some instructions, in CPU seconds. */
struct mix {
    double all;
    double scalar, packed[WIDTH_COUNT]; /* floating-point arithmetic */
    double loads, stores, divisions, maths_calls;
    double baseline; /* of `packed`: see struct instruction */
};

void mix_add(struct mix *sum, const struct mix *part, double factor);
double packed_weight(const struct mix *mix);
double vector_share(const struct mix *mix);       /* NaN without arithmetic */
unsigned main_vector_bits(const struct mix *mix); /* or SCALABLE_BITS; 0 without packed arithmetic */

struct source_place {
    const char *file; /* "" if it is not known */
    uint32_t line;
};

struct hot_loop {
    const struct hot_function *function;
    struct source_place head, hottest; /* its loop statement, and the line with most of its arithmetic */
    const struct code_sample *sample;  /* the heaviest that is its own, if any is */
    struct mix mix;
    struct obstacles obstacles; /* none in unoptimised code, which says nothing of them */
    bool has_intrinsics;
    bool has_packed_twin; /* another loop of the function has the same line's arithmetic packed */
};

struct hot_function {
    const struct function_code *code;
    const struct definitions *texts;
    const char *name, *module;
    const double *sample_seconds;
    const struct code_sample *sample; /* as for a loop */
    double seconds, callee_seconds;   /* its own, and those in the libraries that it calls */

    bool is_analysed;
    enum decoding decoding;
    struct build build;

    /* Only if it was decoded. */
    struct control_flow flow;
    struct source_place *places;  /* by instruction */
    struct mix *mixes;            /* by instruction */
    ARRAY(struct hot_loop) loops; /* those with samples */
    enum check check;             /* the kind that takes most time */
    double check_seconds;         /* of all kinds */
};

/* `sample_seconds` has what each of the code's samples stands for. */
struct hot_function hot_function_of(const struct machine_code *all, const struct function_code *code,
                                    const double *sample_seconds);

/* Does its work once, after which the function must not move. Gives whether it was decoded. */
bool analyse_function(struct hot_function *function);
void hot_function_free(struct hot_function *function);
