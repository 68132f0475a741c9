#include "views.h"

#include "formatting.h"
#include "memory_waits.h"

/* What lines and loops both show of their instructions. */
#define MIX_COLUMNS(detail)                                                                                          \
    PART("vector", "Vector", 0), {"vector_bits", "Bits", CELL_INDEX, detail}, PART("scalar", "Scalar", FOR_SCRIPTS), \
        PART("packed", "Packed", FOR_SCRIPTS), PART("load", "Loads", detail), PART("store", "Stores", detail),       \
        PART("division", "Divide", (detail) | IF_ANY), PART("maths_call", "Maths", (detail) | IF_ANY)
#define PART(name, title, flags)                    \
    {                                               \
        name "_percent", title, CELL_PERCENT, flags \
    }

#define MIX_CELLS(code, mix)                                                                       \
    PERCENT(vector_share(mix)), NUMBER(vector_bits_of(code, mix)), part_of(mix, (mix)->scalar),    \
        part_of(mix, packed_weight(mix)), part_of(mix, (mix)->loads), part_of(mix, (mix)->stores), \
        part_of(mix, (mix)->divisions), part_of(mix, (mix)->maths_calls)

static struct cell part_of(const struct mix *mix, double weight)
{
    return PERCENT(mix->all > 0 ? weight / mix->all : NAN);
}

static void add_lines(const struct profile *profile, const json_t *selected, struct tables *tables)
{
    enum { LINES_WITH_CODE = 500 };
    static const struct column columns[] = {
        {"seconds", "CPU time", CELL_SECONDS, ESTIMATED},
        {"percent", "Share", CELL_PERCENT, ESTIMATED},
        {"hits", "Hits", CELL_COUNT, OPTIONAL},
        MIX_COLUMNS(FOR_SCRIPTS),
        {"source", "Source", CELL_PATH, 0},
        {"sampled_function", "Function", CELL_TEXT, OPTIONAL},
        {"code", "Code", CELL_TEXT, 0},
    };
    struct view_table *table = ADD_TABLE(tables, "lines", "Hot source lines", columns);
    table->note = "~ marks an estimate from samples. Lines need -g; the code is that of the files as they are now.";
    struct spots lines = spots_of(profile, SPOTS_BY_LINE);
    double all = sampled_seconds(profile);
    struct profile_code *code = code_of(profile);
    static const struct mix unknown;
    FOR_SPOTS(spot, lines) {
        if (selected && !json_object_get(selected, spot->function))
            continue;
        const struct mix *mix = mix_of_line(code, spot);
        mix = mix ? mix : &unknown;
        ADD_ROW(table, NUMBER(spot->seconds), PERCENT(ratio(spot->seconds, all)), NUMBER(spot->hits),
                MIX_CELLS(code, mix), SOURCE(spot->file, spot->line), NAME(spot->function, short_name(spot->function)),
                TEXT(table->row_count < LINES_WITH_CODE ? source_line(spot->file, spot->line) : NULL));
    }
    sort_table(table, "seconds");
}

/* Why some code has no figures, or NULL. */
static const char *undecoded_text(const struct profile_code *code)
{
    static const char *const reasons[] = {
        [UNKNOWN_CPU] = "is for another CPU than x86-64 and aarch64",
        [NO_DISASSEMBLER] = "needs LLVM's library to be decoded: install it, or put its folder on LD_LIBRARY_PATH",
        [UNKNOWN_INSTRUCTION] = "has instructions that the installed LLVM does not know"};
    if (code->problem)
        return text_of("%s.", code->problem);
    FOR_HOT_FUNCTIONS(function, code)
        if (function->decoding != DECODED)
            return text_of("The code of %s %s.",
                           *function->name ? short_name(function->name) : basename(function->module),
                           reasons[function->decoding]);
    return NULL;
}

static void add_loops(const struct profile *profile, const json_t *selected, struct tables *tables)
{
    static const struct column columns[] = {
        {"seconds", "CPU time", CELL_SECONDS, ESTIMATED},
        {"percent", "Share", CELL_PERCENT, ESTIMATED},
        MIX_COLUMNS(OPTIONAL),
        {"waits_for_memory", "Memory-bound", CELL_INDEX, 0},
        {"source", "Source", CELL_PATH, 0},
        {"sampled_function", "Function", CELL_TEXT, 0},
        {"obstacles", "Obstacles", CELL_TEXT, 0},
        {"optimisation", "Built", CELL_TEXT, FOR_SCRIPTS},
    };
    struct view_table *table = ADD_TABLE(tables, "loops", "Hot innermost loops", columns);
    struct profile_code *code = code_of(profile);
    double all = sampled_seconds(profile);
    FOR_HOT_FUNCTIONS(function, code) {
        analyse_function(function);
        for (size_t i = 0; i < function->loops.count; i++) {
            const struct hot_loop *loop = &function->loops.items[i];
            const char *name = function_of_loop(code, loop);
            if (selected && !json_object_get(selected, name))
                continue;
            struct memory_waits waits = memory_waits_of(code, loop);
            ADD_ROW(table, NUMBER(loop->mix.all), PERCENT(ratio(loop->mix.all, all)), MIX_CELLS(code, &loop->mix),
                    NUMBER(waits.verdict < WAITS_NOT ? NAN : (double)(waits.verdict == WAITS_FOR_MEMORY)),
                    SOURCE(loop->head.file, loop->head.line), NAME(name, short_name(name)),
                    TEXT(vector_share(&loop->mix) < 0.8 ? obstacles_text(loop->obstacles.set) : NULL),
                    TEXT(function->build.level ? function->build.level + 1 : NULL));
        }
    }
    table->note =
        "Vector is the packed part of the floating-point arithmetic; the other shares are of all instructions.";
    sort_table(table, "seconds");
}

static void add_sampled_functions(const struct profile *profile, const json_t *selected, struct tables *tables)
{
    static const struct column columns[] = {
        {"seconds", "CPU time", CELL_SECONDS, ESTIMATED},
        {"percent", "Share", CELL_PERCENT, ESTIMATED},
        {"hits", "Hits", CELL_COUNT, OPTIONAL},
        {"sampled_function", "Function", CELL_TEXT, 0},
        {"inlined_into", "Inlined into", CELL_TEXT, OPTIONAL},
        {"module", "Module", CELL_TEXT, OPTIONAL},
    };
    struct view_table *table = ADD_TABLE(tables, "functions", "Hot functions", columns);
    table->note = "Samples also find throttled and inlined functions, and those of libraries.";
    struct spots functions = spots_of(profile, SPOTS_BY_COPY);
    double all = sampled_seconds(profile);
    FOR_SPOTS(spot, functions) {
        const char *host = spot->inlined_into;
        if (!selected || json_object_get(selected, spot->function))
            ADD_ROW(table, NUMBER(spot->seconds), PERCENT(ratio(spot->seconds, all)), NUMBER(spot->hits),
                    NAME(spot->function, short_name(spot->function)),
                    NAME(*host ? host : NULL, *host ? short_name(host) : NULL), SOURCE(spot->module, 0));
    }
    sort_table(table, "seconds");
}

void lines_view(const struct profile *profile, const struct view_options *options, struct tables *tables)
{
    (void)options;
    json_auto_t *selected = profile->selection->subtree ? json_object() : NULL;
    struct sampled_list sampled = selected ? sampled_by_path(profile) : (struct sampled_list){0};
    for (size_t i = 0; i < sampled.count; i++)
        if (profile->paths[sampled.items[i].path].is_selected)
            json_object_set_new(selected, sampled.items[i].function, json_true());
    add_lines(profile, selected, tables);
    add_loops(profile, selected, tables);
    add_sampled_functions(profile, selected, tables);
    if (sampled_seconds(profile) == 0)
        tables->missing = "No samples were recorded. instr takes one every 10 ms of CPU time unless "
                          "INSTR_SAMPLING_EVENTS is off.";
    else if (!tables->items[0]->row_count)
        tables->missing = "No sample has a source line. Compile with -g.";
    else
        tables->missing = undecoded_text(code_of(profile));
}
