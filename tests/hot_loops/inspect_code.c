/* "inspect_code FILE" prints, as JSON, what a report would make of the loops in a file of any CPU, had each byte of its
 * code one sample. So code can be judged that this machine cannot run or sample. */
#include "hot_function.h"
#include "sampled_code.h"

#include <jansson.h>
#include <math.h>

static json_t *json_loop(const struct hot_loop *loop)
{
    const struct mix *mix = &loop->mix;
    return json_pack("{si so si ss? ss? sb}", "line", (int)loop->head.line, "vector_percent",
                     isnan(vector_share(mix)) ? json_null() : json_real(100 * vector_share(mix)), "vector_bits",
                     (int)main_vector_bits(mix), "obstacles", obstacles_text(loop->obstacles.set), "maths",
                     loop->obstacles.maths ? loop->obstacles.maths->name : NULL, "has_packed_twin",
                     loop->has_packed_twin);
}

static json_t *json_function(struct machine_code *code, struct function_code *stored)
{
    size_t size = string_size(&code->texts, stored->bytes);
    double *seconds = LASTING(double, size);
    for (uint32_t offset = 0; offset < size; offset++) {
        code_add_sample(code, stored, (struct code_sample){.offset = offset, .nanoseconds = 1});
        seconds[offset] = 1;
    }
    struct hot_function function = hot_function_of(code, stored, seconds);
    bool is_decoded = analyse_function(&function);
    json_t *loops = json_array();
    for (size_t i = 0; i < function.loops.count; i++)
        json_array_append_new(loops, json_loop(&function.loops.items[i]));
    json_t *result =
        json_pack("{sb sb ss? so}", "is_decoded", is_decoded, "is_unoptimised", function.build.is_unoptimised, "check",
                  check_kinds[function.check].what, "loops", loops);
    hot_function_free(&function);
    return result;
}

int main(int count, char **arguments)
{
    struct symbols *symbols = count == 2 ? symbols_open(arguments[1], NULL, 0) : NULL;
    if (!symbols)
        give_up("usage: inspect_code ELF-FILE");
    json_t *functions = json_object();
    for (size_t i = 0; i < symbols_count(symbols); i++) {
        struct machine_code code = {0};
        struct function_code *stored = copy_function(&code, symbols, "", symbols_address(symbols, i), true);
        if (stored)
            json_object_set_new(functions, string_at(&code.texts, stored->name), json_function(&code, stored));
        code_free(&code);
    }
    return json_dumpf(functions, stdout, 0) != 0;
}
