/* The waits and the critical path of analysis.json, as far as the timeline shows them. */
#include "page.h"

#include <math.h>

/* Times become whole nanoseconds, as the page's real numbers have few digits. */
static json_int_t time_in(const json_t *span, const char *key)
{
    return llround(larger(0, smaller(0x1p62, number_in(span, key) * 1e9)));
}

static bool is_in_window(const json_t *span, const struct selection *selection)
{
    return number_in(span, "end") >= selection->from && (!selection->to || number_in(span, "start") <= selection->to);
}

/* [rank, thread, start, length] */
static json_t *new_span(const json_t *span)
{
    return json_pack("[iiII]", (int)number_in(span, "rank"), (int)number_in(span, "thread"), time_in(span, "start"),
                     time_in(span, "end") - time_in(span, "start"));
}

static json_t *new_patterns(const json_t *analysis)
{
    json_t *patterns = json_object(), *pattern;
    const char *key;
    json_object_foreach(json_object_get(analysis, "patterns"), key, pattern)
        json_object_set_new(patterns, key,
                            json_pack("{sO? sO?}", "title", json_object_get(pattern, "title"), "leftOut",
                                      json_object_get(pattern, "waits_left_out")));
    return patterns;
}

json_t *new_analysis_data(const struct profile *profile)
{
    if (!profile->analysis)
        return json_null();
    json_t *patterns = new_patterns(profile->analysis), *waits = json_array(), *segments = json_array();
    const json_t *all_waits = json_object_get(profile->analysis, "waits");
    FOR_LIST(wait, all_waits) {
        const char *key = json_string_value(json_object_get(wait, "pattern"));
        json_t *pattern = key ? json_object_get(patterns, key) : NULL;
        if (!pattern)
            continue;
        /* The longest come first. */
        json_object_set_new(pattern, "shortest", json_integer(time_in(wait, "end") - time_in(wait, "start")));
        if (!is_in_window(wait, profile->selection))
            continue;
        json_t *span = new_span(wait);
        json_array_append_new(span, json_string(key));
        json_array_append(span, json_object_get(wait, "cause"));
        json_array_append_new(waits, span);
    }
    const json_t *path = json_object_get(profile->analysis, "critical_path");
    const json_t *all_segments = json_object_get(path, "segments");
    FOR_LIST(segment, all_segments) {
        if (!is_in_window(segment, profile->selection))
            continue;
        json_t *span = new_span(segment);
        if (json_object_get(segment, "own_end"))
            json_array_append_new(span, json_integer(time_in(segment, "end") - time_in(segment, "own_end")));
        json_array_append_new(segments, span);
    }
    return pack_json(json_pack("{so so so sI}", "patterns", patterns, "waits", waits, "segments", segments,
                               "resolution", time_in(path, "resolution")));
}
