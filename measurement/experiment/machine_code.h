/* The machine code of the hottest functions, with their samples by address, so that a report can decode it without the
 * program. It is summed over the job, and is a member of the profile's archive in the encoding of wire.h:
 *
 *   version; the number of strings, and each; the number of functions, and of each its module, name, producer, bytes,
 *   machine and address, and then its lines, calls and samples, each list after its length.
 *
 * A set starts zeroed. Without memory `texts.failed` is set. */
#pragma once

#include "definitions.h"

#define MEMBER_CODE "instr.code"
enum { CODE_FORMAT_VERSION = 1 };

/* The most that is packed, at any size of job. */
enum { MOST_CODE_FUNCTIONS = 256, MOST_CODE_BYTES = 1 << 20, LARGEST_CODE_FUNCTION = 1 << 19 };

/* It holds from its offset to the next one's. */
struct code_line {
    uint32_t offset, line;
    def_id file;
};

struct code_call {
    uint32_t end; /* the offset after the instruction */
    def_id callee;
};

struct code_sample {
    uint32_t offset;
    uint32_t is_in_callee; /* it fell in another module, which the instruction here has called */
    def_id line;           /* an estimate of that form, at which it fell */
    def_id place;          /* the estimate that has it below a call path; of several, any. May be NO_ID */
    uint64_t nanoseconds;
};

struct function_code {
    def_id module, name, producer, bytes; /* strings; the producer is DWARF's, with the compiler's flags */
    uint32_t machine;                     /* ELF's number */
    uint64_t address, nanoseconds;
    ARRAY(struct code_line) lines; /* by rising offset, as are the calls */
    ARRAY(struct code_call) calls;
    ARRAY(struct code_sample) samples;
};

struct machine_code {
    struct definitions texts;
    ARRAY(struct function_code) functions;
};

void code_free(struct machine_code *code);

/* Cleans the text first. */
def_id code_text(struct machine_code *code, const char *text);

/* The function with the module, address and bytes of `like`, which is added if there is none. It lasts until the next
 * is added. NULL without memory. */
struct function_code *code_function(struct machine_code *code, const struct function_code *like, bool *is_new);
void code_add_sample(struct machine_code *code, struct function_code *function, struct code_sample sample);

/* Packs the hottest functions. It sorts the lists in `code`. */
void code_pack(const struct machine_code *code, struct writer *out);

/* Adds packed code, whose estimates are below `estimates` and go through `ids` unless that is NULL. False if it is
 * damaged or of a later version, or memory runs out. */
bool code_unpack(struct machine_code *code, struct reader *in, uint32_t estimates, const struct mapping *ids);
