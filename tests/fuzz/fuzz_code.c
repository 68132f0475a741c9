/* Reads the archive's member with the machine code, analyses its functions, and packs them again. */
#include "fuzz.h"
#include "hot_function.h"

static void analyse(const struct machine_code *code, const struct function_code *stored)
{
    SCOPED double *seconds = NEW(double, stored->samples.count);
    for (size_t i = 0; i < stored->samples.count; i++)
        seconds[i] = (double)stored->samples.items[i].nanoseconds / 1e9;
    struct hot_function function = hot_function_of(code, stored, seconds);
    analyse_function(&function);
    for (size_t i = 0; i < function.loops.count; i++)
        REQUIRE(!(vector_share(&function.loops.items[i].mix) > 1));
    hot_function_free(&function);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    enum { ESTIMATES = 100 };
    struct machine_code code = {0}, again = {0};
    struct reader in = reader_of(input, size);
    if (code_unpack(&code, &in, ESTIMATES, NULL)) {
        for (size_t i = 0; i < code.functions.count; i++)
            analyse(&code, &code.functions.items[i]);
        struct writer packed = {0};
        code_pack(&code, &packed);
        in = reader_of(packed.bytes, packed.size);
        REQUIRE(code_unpack(&again, &in, ESTIMATES, NULL));
        free(packed.bytes);
    }
    code_free(&code);
    code_free(&again);
    return 0;
}
