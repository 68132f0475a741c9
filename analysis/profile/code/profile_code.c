#include "profile_code.h"

#include "code_read.h"
#include "cpus.h"
#include "hash.h"
#include "user_code.h"

#include <fnmatch.h>
#include <math.h>

static void read_code(struct profile_code *code)
{
    const struct profile *profile = code->profile;
    struct problem problem;
    /* The last estimate is not one of the file's. */
    if (!code_read(&code->stored, profile->cubex, (uint32_t)profile->estimates->entries.count - 1, NULL, &problem)) {
        code->problem = text_of("Machine code is left out: %s", problem.text);
        code_free(&code->stored);
    }
}

#define FOR_STORED(function, code)                                              \
    for (const struct function_code *function = (code)->stored.functions.items; \
         function && function < (code)->stored.functions.items + (code)->stored.functions.count; function++)

/* For each line, what a second of the job's samples there counts for. */
static double *new_selected_shares(const struct profile_code *code)
{
    const struct profile *profile = code->profile;
    double *shares = NEW(double, profile->estimates->entries.count);
    /* A profile that was brought up to date from snapshots may have counted a rank's addresses twice. */
    FOR_STORED(function, code)
        for (size_t i = 0; i < function->samples.count; i++)
            if (!function->samples.items[i].is_in_callee)
                shares[function->samples.items[i].line] += (double)function->samples.items[i].nanoseconds / 1e9;
    for (size_t i = 0; i < profile->estimates->entries.count; i++)
        shares[i] = ratio(profile->line_samples[i].seconds, larger(shares[i], profile->line_samples[i].job_seconds));
    return shares;
}

static void add_functions(struct profile_code *code)
{
    SCOPED double *shares = new_selected_shares(code);
    FOR_STORED(stored, code) {
        double *seconds = LASTING(double, stored->samples.count);
        for (size_t i = 0; i < stored->samples.count; i++)
            seconds[i] = (double)stored->samples.items[i].nanoseconds / 1e9 * shares[stored->samples.items[i].line];
        struct hot_function function = hot_function_of(&code->stored, stored, seconds);
        if (function.sample && !is_own_library(function.module))
            PUSH(&code->functions, function);
    }
}

struct profile_code *code_of(const struct profile *profile)
{
    static struct hash_table known;
    struct profile_code *code = table_object(&known, (struct key){(uintptr_t)profile, 0}, sizeof *code);
    if (code->profile)
        return code;
    code->profile = profile;
    if (!profile->estimates)
        return code;
    read_code(code);
    add_functions(code);
    double bits = INFINITY;
    FOR_RANKS(rank, profile)
        bits = smaller(bits, larger(resource_of(rank, "vector_bits"), 0));
    code->cpu_vector_bits = bits < UINT16_MAX ? (unsigned)bits : 0;
    size_t count = profile->estimates->entries.count;
    code->paths = memset(LASTING(def_id, count), 0xff, count * sizeof(def_id));
    for (size_t i = 0; i < profile->samples.count; i++)
        code->paths[profile->samples.items[i].leaf - profile->estimates->entries.items] =
            profile->samples.items[i].path;
    return code;
}

def_id path_of_sample(const struct profile_code *code, const struct code_sample *sample)
{
    return sample && sample->place != NO_ID ? code->paths[sample->place] : NO_ID;
}

const char *function_of_loop(const struct profile_code *code, const struct hot_loop *loop)
{
    const struct function_code *stored = loop->function->code;
    const struct estimate *entries = code->profile->estimates->entries.items;
    for (size_t i = 0; i < stored->samples.count; i++) {
        const struct estimate *line = &entries[stored->samples.items[i].line];
        if (line->line && line->line == loop->hottest.line && strcmp(line->file, loop->hottest.file) == 0)
            return line->name;
    }
    return *loop->function->name || !loop->sample || loop->sample->is_in_callee ? loop->function->name
                                                                                : entries[loop->sample->line].name;
}

static bool is_installed(const char *module)
{
    static const char *const patterns[] = {"?(/usr)/@(lib*|bin|sbin)/*",
                                           "*/@(site|dist)-packages/*",
                                           "*/?(lib)python[23]*([0-9.dt])?(.so*)",
                                           "*/lib-dynload/*",
                                           "/opt/@(intel|nvidia|cray|rocm*|arm)/*",
                                           "/usr/local/cuda*",
                                           "/nix/store/*"};
    for (size_t i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], module, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

bool is_rebuildable(const struct profile_code *code, const struct hot_function *function)
{
    def_id path = path_of_sample(code, function->sample);
    if (path == NO_ID || code->profile->paths[path].activity != ACTIVITY_COMPUTATION)
        return false;
    const struct function *owner = code->profile->paths[path].function;
    if (!owner->is_sampled && !owner->is_interpreted && strcmp(owner->name, function->name) == 0)
        return true; /* instr has compiled it */
    if (is_installed(function->module))
        return false;
    /* A library elsewhere may be a site's. One whose sources are at hand is the user's. */
    const struct function_code *stored = function->code;
    return !is_library(function->module) ||
           (stored->lines.count &&
            source_line(string_at(&code->stored.texts, stored->lines.items->file), stored->lines.items->line));
}

struct decoded_line {
    struct mix mix;
    double seconds; /* of the samples that have it as their line */
};

static struct key key_of_line(const char *function, const char *file, uint32_t line)
{
    return (struct key){hash_text(hash_text(0, function), file), line};
}

/* One function may hold a line several times, inlined from different instances of a template. */
static void add_lines(struct profile_code *code, const struct hot_function *function)
{
    const struct instructions *instructions = &function->flow.instructions;
    struct hash_table own = {0};
    for (size_t i = 0; i < instructions->count; i++) {
        struct source_place place = function->places[i];
        struct decoded_line *line = table_object(&own, (struct key){(uintptr_t)place.file, place.line}, sizeof *line);
        mix_add(&line->mix, &function->mixes[i], 1);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < function->code->samples.count; i++) {
            const struct code_sample *sample = &function->code->samples.items[i];
            struct source_place place = function->places[instruction_at(instructions, sample->offset)];
            struct decoded_line *line =
                table_object(&own, (struct key){(uintptr_t)place.file, place.line}, sizeof *line);
            double seconds = sample->is_in_callee ? 0 : function->sample_seconds[i];
            line->seconds += pass ? 0 : seconds;
            if (!pass || !(seconds > 0))
                continue;
            const struct estimate *named = &code->profile->estimates->entries.items[sample->line];
            struct decoded_line *sum =
                table_object(&code->lines, key_of_line(named->name, place.file, place.line), sizeof *sum);
            mix_add(&sum->mix, &line->mix, seconds / line->seconds);
            sum->seconds += seconds;
        }
    }
    table_free_all(&own);
}

const struct mix *mix_of_line(struct profile_code *code, const struct spot *line)
{
    const double least_decoded = 0.8;
    if (!code->has_lines)
        FOR_HOT_FUNCTIONS(function, code)
            if (function->code->lines.count && analyse_function(function))
                add_lines(code, function);
    code->has_lines = true;
    const struct decoded_line *found =
        table_find(&code->lines, key_of_line(line->function, line->file, line->line))->pointer;
    return found && found->seconds >= least_decoded * line->seconds ? &found->mix : NULL;
}

double vector_bits_of(const struct profile_code *code, const struct mix *mix)
{
    unsigned bits = main_vector_bits(mix);
    bits = bits == SCALABLE_BITS ? code->cpu_vector_bits : bits;
    return bits ? (double)bits : NAN;
}
