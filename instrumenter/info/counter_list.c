#include "counters.h"
#include "topics.h"

#include <stdio.h>

static size_t printed;

static void print_counter(const char *name, const char *description)
{
    printf("  %-26s %s\n", name, description);
    printed++;
}

void print_counters(bool unused)
{
    (void)unused;
    for (enum counter_source source = 0; source < SOURCE_COUNT; source++) {
        printf("%s%s\n", source ? "\n" : "", counter_source_variable(source));
        printed = 0;
        const char *reason = counters_list(source, print_counter);
        if (reason)
            printf("  (%s: %s)\n", printed ? "others are missing" : "none", reason);
        if (source == SOURCE_PAPI && printed)
            puts("  (and the native events that papi_native_avail lists)");
    }
}
