#include "profile_code.h"

#include "code_read.h"
#include "cpus.h"
#include "hash.h"
#include "sampled_time.h"
#include "thread_rows.h"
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
        def_id path = path_of_sample(code, function.sample);
        if (function.sample && !is_own_library(function.module) &&
            (path == NO_ID || code->profile->paths[path].activity == ACTIVITY_COMPUTATION))
            PUSH(&code->functions, function);
    }
}

static void read_misses(struct profile_code *code)
{
    static const char *const counters[] = {"cache-misses", "PAPI_L3_TCM", "LLC-load-misses", "PAPI_L3_DCM",
                                           "PAPI_L3_LDM"};
    for (size_t i = 0; i < LENGTH(counters) && !code->miss_counter; i++)
        code->miss_counter = cubex_metric(code->profile->cubex, counters[i]) == NO_ID ? NULL : counters[i];
    if (code->miss_counter)
        code->misses = keep(new_path_values(code->profile, code->miss_counter));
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
    double bits = INFINITY;
    FOR_RANKS(rank, profile)
        bits = smaller(bits, larger(resource_of(rank, "vector_bits"), 0));
    code->cpu_vector_bits = bits < UINT16_MAX ? (unsigned)bits : 0;
    code->paths = keep(new_estimate_paths(profile));
    read_code(code);
    add_functions(code);
    read_misses(code);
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
    const struct estimate *nearest = NULL;
    for (size_t i = 0; i < stored->samples.count && loop->head.line; i++) {
        const struct estimate *line = &entries[stored->samples.items[i].line];
        if (line->line >= loop->head.line && (!nearest || line->line < nearest->line) &&
            strcmp(line->file, loop->head.file) == 0)
            nearest = line;
    }
    if (nearest)
        return nearest->name;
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
    if (path == NO_ID)
        return false;
    const struct function *owner = code->profile->paths[path].function;
    if (!owner->is_sampled && !owner->is_interpreted && strcmp(owner->name, function->name) == 0)
        return true; /* instr has compiled it */
    if (is_installed(function->module))
        return false;
    const struct function_code *stored = function->code;
    if (!is_library(function->module))
        return stored->lines.count || owner->is_users; /* else it comes from a static library */
    /* A library elsewhere may be a site's. One whose sources are at hand is the user's. */
    return stored->lines.count && is_source(string_at(&code->stored.texts, stored->lines.items->file));
}

struct decoded_line {
    struct mix mix;
    double seconds; /* of the samples that have it as their line */
    bool is_loop;
};

static struct key key_of_line(const char *function, const char *file, uint32_t line)
{
    return (struct key){hash_text(hash_text(0, function), file), line};
}

static struct decoded_line *line_at(struct hash_table *lines, struct source_place place)
{
    return table_object(lines, (struct key){(uintptr_t)place.file, place.line}, sizeof(struct decoded_line));
}

/* The samples of a loop's last arithmetic land on its counting, so a loop statement without any stands for its loop. */
static void find_own_lines(const struct hot_function *function, struct hash_table *lines)
{
    for (size_t i = 0; i < function->flow.instructions.count; i++)
        mix_add(&line_at(lines, function->places[i])->mix, &function->mixes[i], 1);
    for (size_t i = 0; i < function->loops.count; i++) {
        const struct hot_loop *loop = &function->loops.items[i];
        struct decoded_line *head = line_at(lines, loop->head);
        if (!head->is_loop && isnan(vector_share(&head->mix)))
            *head = (struct decoded_line){.is_loop = true};
        if (head->is_loop)
            mix_add(&head->mix, &loop->mix, 1);
    }
}

static struct source_place place_of_sample(const struct hot_function *function, const struct code_sample *sample)
{
    return function->places[instruction_at(&function->flow.instructions, sample->offset)];
}

/* One function may hold a line under several names, inlined from different instances of a template. */
static void add_lines(struct profile_code *code, const struct hot_function *function, bool *is_counted)
{
    const struct code_sample *samples = function->code->samples.items;
    struct hash_table own = {0};
    find_own_lines(function, &own);
    for (size_t i = 0; i < function->code->samples.count; i++)
        if (!samples[i].is_in_callee)
            line_at(&own, place_of_sample(function, &samples[i]))->seconds += function->sample_seconds[i];
    for (size_t i = 0; i < function->code->samples.count; i++) {
        if (samples[i].is_in_callee)
            continue;
        struct source_place place = place_of_sample(function, &samples[i]);
        const struct decoded_line *line = line_at(&own, place);
        const char *name = code->profile->estimates->entries.items[samples[i].line].name;
        struct decoded_line *sum = table_object(&code->lines, key_of_line(name, place.file, place.line), sizeof *sum);
        mix_add(&sum->mix, &line->mix, ratio(function->sample_seconds[i], line->seconds));
        /* Whole, as the code's samples lack the time in the kernel. */
        sum->seconds += is_counted[samples[i].line] ? 0 : code->profile->line_samples[samples[i].line].seconds;
        is_counted[samples[i].line] = true;
    }
    table_free_all(&own);
}

static void find_lines(struct profile_code *code)
{
    SCOPED bool *is_counted = NEW(bool, code->profile->estimates->entries.count);
    FOR_HOT_FUNCTIONS(function, code)
        if (function->code->lines.count && analyse_function(function))
            add_lines(code, function, is_counted);
    code->has_lines = true;
}

const struct mix *mix_of_line(struct profile_code *code, const struct spot *line)
{
    const double least_decoded = 0.8;
    if (!code->has_lines && code->functions.count)
        find_lines(code);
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
