#include "code_read.h"

#include <stdlib.h>

bool code_read(struct machine_code *code, const struct cubex *profile, uint32_t estimates, const struct mapping *ids,
               struct problem *problem)
{
    char *bytes;
    size_t size;
    bool is_read = cubex_read_member(profile, MEMBER_CODE, &bytes, &size, problem);
    struct reader in = reader_of(bytes, size), start = in;
    if (is_read && size && !code_unpack(code, &in, estimates, ids))
        is_read = fail(problem, "%s: its machine code %s", cubex_name(profile),
                       get_number(&start) > CODE_FORMAT_VERSION ? "needs a newer instr" : "is damaged");
    free(bytes);
    return is_read;
}
