#include "page.h"

#include "destination.h"
#include "summary_view.h"

#include <stdlib.h>
#include <string.h>

enum { MATRIX_SIDE = 128, MOST_NAME_BYTES = 400 };

/* The timeline gets what the other data leave of the first figure, and at least the second. */
enum { DATA_BYTES = 6900000, LEAST_TIMELINE_BYTES = 1000000 };

json_t *page_name(const char *name)
{
    int length = MOST_NAME_BYTES;
    if (strlen(name) <= MOST_NAME_BYTES)
        return json_clean_text(name);
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    return json_clean_text(text_of("%.*s...", length, name));
}

enum share drawn_share(enum activity activity)
{
    return activity == ACTIVITY_TASK_STUB   ? SHARE_OPENMP
           : activity == ACTIVITY_UNCOUNTED ? SHARE_MEASUREMENT
                                            : share_of(activity);
}

/* In a large job, a cell stands for a block of ranks. */
static json_t *json_matrix(const struct profile *profile)
{
    double ranks = profile->ranks[profile->rank_count - 1].number + 1.0;
    ranks = larger(ranks, count_of(profile->definitions, KIND_PROCESS));
    double block = ceil(ranks / MATRIX_SIDE), (*sums)[2] = allocate((size_t)MATRIX_SIDE * MATRIX_SIDE, sizeof *sums);
    FOR_RANKS(rank, profile) {
        const json_t *peers = json_object_get(rank->details, "mpi_matrix");
        FOR_LIST(peer, peers) {
            double to = number_in(peer, "to");
            if (to < 0 || to >= ranks)
                continue;
            double *sum = sums[(size_t)(rank->number / block) * MATRIX_SIDE + (size_t)(to / block)];
            sum[0] += number_in(peer, "messages");
            sum[1] += number_in(peer, "bytes");
        }
    }
    json_t *cells = json_array();
    for (int i = 0; i < MATRIX_SIDE * MATRIX_SIDE; i++)
        if (sums[i][0] > 0)
            json_array_append_new(cells, json_pack("[iiII]", i / MATRIX_SIDE, i % MATRIX_SIDE,
                                                   (json_int_t)smaller(0x1p62, sums[i][0]),
                                                   (json_int_t)smaller(0x1p62, larger(0, sums[i][1]))));
    free(sums);
    return json_pack("{sI sI so}", "ranks", (json_int_t)ranks, "block", (json_int_t)block, "cells", cells);
}

/* Runs of [first rank, ranks, threads in each], which name the columns of a spread. */
static json_t *json_layout(const struct profile *profile)
{
    json_t *runs = json_array();
    for (uint32_t first = 0, end; first < profile->rank_count; first = end) {
        const struct rank *rank = &profile->ranks[first];
        for (end = first + 1; end < profile->rank_count && profile->ranks[end].thread_count == rank->thread_count &&
                              profile->ranks[end].number == rank->number + (end - first);)
            end++;
        json_array_append_new(runs, json_pack("[III]", (json_int_t)rank->number, (json_int_t)(end - first),
                                              (json_int_t)rank->thread_count));
    }
    return runs;
}

static json_t *new_page_data(const struct profile *profile)
{
    SCOPED uint32_t *places = NEW(uint32_t, profile->path_count);
    json_t *tree = new_tree_data(profile, places), *shares = json_array();
    for (enum share share = 0; share < SHARE_COUNT; share++)
        json_array_append_new(shares, json_pack("{ss ss}", "key", share_keys[share], "word", share_words[share]));
    json_t *data = json_pack("{ss so so so so so so so so}", "version", INSTR_VERSION, "status",
                             json_clean_text(experiment_status(&profile->experiment)), "subtree",
                             json_clean_text(profile->selection->subtree ? profile->selection->subtree : ""), "shares",
                             shares, "figures", new_job_figures(profile), "layout", json_layout(profile), "tree", tree,
                             "views", new_table_data(profile, places), "matrix", json_matrix(profile));
    require_memory(data);
    json_object_set_new(data, "history", new_history_data(profile));
    size_t room = (size_t)larger(LEAST_TIMELINE_BYTES, DATA_BYTES - (double)size_in_page(data));
    json_object_set_new(data, "timeline", new_timeline_data(profile, room));
    return data;
}

/* With no "<" in it, nothing in the data can end its script element. */
static int put_data(const char *text, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(text[i], file);
    }
    return 0;
}

/* Gives the rest of the template. */
static const char *put_until(FILE *file, const char *template, const char *marker)
{
    const char *found = strstr(template, marker);
    fwrite(template, 1, (size_t)(found - template), file);
    return found + strlen(marker);
}

void write_page(const struct profile *profile, const char *name)
{
    FILE *file = destination_open(name);
    json_auto_t *data = new_page_data(profile);
    const char *rest = put_until(file, page_template, "@STYLE@");
    fputs(page_style, file);
    rest = put_until(file, rest, "@DATA@");
    json_dump_callback(data, put_data, file, PAGE_JSON_FORMAT);
    rest = put_until(file, rest, "@SCRIPTS@");
    fputs(page_scripts, file);
    fputs(rest, file);
    destination_close();
}
