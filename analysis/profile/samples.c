#include "samples.h"

#include "cpus.h"
#include "sampled_time.h"
#include "tallies.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

double sampled_seconds(const struct profile *profile)
{
    double seconds = 0;
    if (profile->estimates)
        for (size_t i = 0; i < profile->estimates->entries.count; i++)
            seconds += profile->line_samples[i].seconds;
    else
        FOR_RANKS(rank, profile)
            seconds += number_in(json_object_get(rank->details, "samples"), "seconds");
    return seconds;
}

bool is_own_library(const char *module)
{
    return starts_with(basename(module), "libinstr");
}

/* A folded path gives its caller, whose time it is. */
static def_id path_named(const struct profile *profile, const json_t *names)
{
    def_id path = profile->path_count ? 0 : NO_ID;
    for (size_t i = 0; path != NO_ID && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        def_id found = NO_ID;
        FOR_CHILDREN(id, profile, path)
            if (name && strcmp(profile->paths[id].function->name, name) == 0 &&
                (found == NO_ID || profile->paths[id].total > profile->paths[found].total))
                found = id;
        path = found;
    }
    while (path != NO_ID && profile->paths[path].is_folded)
        path = profile->paths[path].parent;
    return path;
}

static json_t *new_modules(const struct profile *profile)
{
    json_t *modules = json_object(),
           *functions = new_tally(profile, "samples.functions", (const char *[]){"function", NULL});
    FOR_LIST(entry, functions)
        json_object_set(modules, run_text(entry, "function"), json_object_get(entry, "module"));
    json_decref(functions);
    return modules;
}

static struct sampled_list list_of_estimates(const struct profile *profile)
{
    struct sampled_list list = {0};
    SCOPED size_t *places = NEW(size_t, profile->estimates->entries.count);
    FOR_SAMPLES(sample, profile, 0, profile->path_count) {
        double seconds = sample_cpu_seconds(sample);
        size_t *place = &places[sample->leaf - profile->estimates->entries.items];
        if (seconds <= 0)
            continue;
        if (!*place) {
            PUSH(&list, (struct sampled){sample->leaf->name, sample->leaf->module, sample->path, 0, 0});
            *place = list.count;
        }
        list.items[*place - 1].cpu_seconds += seconds;
        list.items[*place - 1].share +=
            ratio(seconds + sample->amounts[AMOUNT_PREEMPTED], profile->paths[sample->path].self.sum);
    }
    return list;
}

/* The first release kept samples only as lists of each rank's hottest. */
static struct sampled_list list_of_run(const struct profile *profile)
{
    json_t *entries = new_tally(profile, "samples.call_paths", (const char *[]){"function", "path", NULL});
    json_auto_t *modules = new_modules(profile);
    struct sampled_list list = {0};
    double *in_path = NEW(double, profile->path_count), preempted = 0;
    FOR_LIST(entry, entries) {
        const char *function = run_text(entry, "function");
        struct sampled sampled = {function, run_text(modules, function),
                                  path_named(profile, json_object_get(entry, "path")), number_in(entry, "seconds"), 0};
        if (sampled.path != NO_ID) {
            in_path[sampled.path] += sampled.cpu_seconds;
            PUSH(&list, sampled);
        }
    }
    FOR_RANKS(rank, profile)
        preempted += larger(resource_of(rank, "involuntary_switches"), 0) * LONGEST_PREEMPTION;
    double most_stretch = 1.1 + ratio(preempted, sampled_seconds(profile));
    for (struct sampled *sampled = list.items; sampled < list.items + list.count; sampled++)
        sampled->share = smaller(ratio(sampled->cpu_seconds, in_path[sampled->path]),
                                 ratio(sampled->cpu_seconds * most_stretch, profile->paths[sampled->path].self.sum));
    free(in_path);
    json_decref(entries); /* its strings are run.json's own */
    return list;
}

struct sampled_list sampled_by_path(const struct profile *profile)
{
    struct sampled_list list = profile->estimates ? list_of_estimates(profile) : list_of_run(profile);
    if (list.items)
        keep(list.items);
    return list;
}

static void add_spots_of_estimates(const struct profile *profile, enum spot_list list, struct spots *spots)
{
    const struct estimate *entries = profile->estimates->entries.items;
    for (size_t i = 0; i < profile->estimates->entries.count; i++) {
        const struct estimate *line = &entries[i], *parent = line->parent == NO_ID ? NULL : &entries[line->parent];
        bool is_called = parent && strcmp(parent->module, INTERPRETED_MARK) == 0;
        line = is_called && list == SPOTS_BY_LINE ? parent : line;
        struct line_samples found = profile->line_samples[i];
        if (found.seconds + found.hits > 0 && (list != SPOTS_BY_LINE || line->line))
            PUSH(spots, (struct spot){line->name, parent && !is_called ? parent->name : "", line->module, line->file,
                                      line->line, found.seconds, found.hits});
    }
}

static void add_spots_of_run(const struct profile *profile, enum spot_list list, struct spots *spots)
{
    FOR_RANKS(rank, profile) {
        const json_t *rows =
            json_object_get(json_object_get(rank->details, "samples"), list == SPOTS_BY_LINE ? "lines" : "functions");
        FOR_LIST(row, rows)
            PUSH(spots, (struct spot){run_text(row, "function"), run_text(row, "inlined_into"), run_text(row, "module"),
                                      run_text(row, "file"), (uint32_t)number_in(row, "line"),
                                      number_in(row, "seconds"), number_in(row, "hits")});
    }
}

static int by_spot(const void *left, const void *right, void *which)
{
    const struct spot *first = left, *second = right;
    enum spot_list list = *(enum spot_list *)which;
    if (list == SPOTS_BY_MODULE)
        return strcmp(first->module, second->module);
    int order = strcmp(first->function, second->function);
    if (order || list == SPOTS_BY_FUNCTION)
        return order;
    if (list == SPOTS_BY_COPY)
        return strcmp(first->inlined_into, second->inlined_into);
    order = strcmp(first->file, second->file);
    return order ? order : COMPARE(first->line, second->line);
}

static int by_falling_seconds(const void *left, const void *right)
{
    const struct spot *first = left, *second = right;
    return COMPARE(second->seconds, first->seconds);
}

struct spots spots_of(const struct profile *profile, enum spot_list list)
{
    struct spots spots = {0};
    (profile->estimates ? add_spots_of_estimates : add_spots_of_run)(profile, list, &spots);
    if (!spots.items)
        return spots;
    qsort_r(keep(spots.items), spots.count, sizeof *spots.items, by_spot, &list);
    struct spot *last = spots.items;
    for (const struct spot *spot = last + 1; spot < spots.items + spots.count; spot++) {
        if (by_spot(last, spot, &list) != 0) {
            *++last = *spot;
        } else {
            last->seconds += spot->seconds;
            last->hits += spot->hits;
        }
    }
    spots.count = (size_t)(last - spots.items) + 1;
    qsort(spots.items, spots.count, sizeof *spots.items, by_falling_seconds);
    return spots;
}

/* An experiment can name any file, and only sources may get into a report that is passed on. */
bool is_source(const char *file)
{
    static const char *const patterns[] = {"*.[chf]",       "*.cc",  "*.hh",  "*.[chift]pp", "*.[ch]xx",
                                           "*.f[0-9][0-9]", "*.for", "*.tcc", "*.py",        "*.pyx"};
    enum { MOST_BYTES = 16 << 20 };
    struct stat status;
    for (size_t i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], file, FNM_CASEFOLD) == 0)
            return stat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < MOST_BYTES;
    return false;
}

const char *source_line(const char *file, uint32_t line)
{
    FILE *stream = is_source(file) ? fopen(file, "re") : NULL;
    if (!stream)
        return NULL;
    SCOPED char *text = NULL;
    size_t size = 0;
    ssize_t length = -1;
    for (uint32_t number = 0; number < line && (length = getline(&text, &size, stream)) >= 0;)
        number++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    for (ssize_t i = 0; i < length; i++)
        text[i] = text[i] == '\t' ? ' ' : text[i];
    const char *code = length > 0 ? text_of("%s", text + strspn(text, " ")) : NULL;
    fclose(stream);
    return code;
}
