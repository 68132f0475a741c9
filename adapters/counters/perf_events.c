#include "perf_events.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HARDWARE(code) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code
#define SOFTWARE(code) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##code
#define CACHE_EVENT(name, cache, access, result, text)                           \
    {                                                                            \
        name, NULL, PERF_TYPE_HW_CACHE,                                          \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##access << 8 | \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16,                       \
            text                                                                 \
    }
#define ACCESSES(name, cache, access, one, many, text)                 \
    CACHE_EVENT(name "-" many, cache, access, ACCESS, text ": " many), \
        CACHE_EVENT(name "-" one "-misses", cache, access, MISS, text ": " many " that missed")
#define CACHE(name, cache, text)                                                                               \
    ACCESSES(name, cache, READ, "load", "loads", text), ACCESSES(name, cache, WRITE, "store", "stores", text), \
        ACCESSES(name, cache, PREFETCH, "prefetch", "prefetches", text)

static const struct event {
    const char *name, *alias;
    uint64_t type, code;
    const char *description;
} events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "CPU cycles"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Accesses to the last level of cache"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses in the last level of cache"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches completed"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches that were mispredicted"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles without instructions to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles spent waiting for data or units"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at the nominal frequency"},
    CACHE("L1-dcache", L1D, "First-level data cache"),
    CACHE("L1-icache", L1I, "First-level instruction cache"),
    CACHE("LLC", LL, "Last level of cache"),
    CACHE("dTLB", DTLB, "Data TLB"),
    CACHE("iTLB", ITLB, "Instruction TLB"),
    CACHE("branch", BPU, "Branch predictor"),
    CACHE("node", NODE, "Local memory"),
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "CPU time of the thread"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "CPU time of the thread, by the CPU's timer"},
    {"page-faults", NULL, SOFTWARE(PAGE_FAULTS), "Page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults that needed no disk"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for a disk"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Context switches"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that the kernel had to finish"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel had to emulate"},
};

const char *perf_event_name_at(size_t index)
{
    return index < LENGTH(events) ? events[index].name : NULL;
}

/* "r" and the CPU's own code, as in r00c0. */
static bool find_raw(struct counter *counter)
{
    size_t digits = strspn(counter->name + 1, "0123456789abcdefABCDEF");
    if (*counter->name != 'r' || !digits || digits > 16 || counter->name[1 + digits])
        return false;
    counter->kind = PERF_TYPE_RAW;
    counter->code = strtoull(counter->name + 1, NULL, 16);
    snprintf(counter->description, COUNTER_TEXT, "An event of this CPU, by its code");
    return true;
}

bool perf_event_find(struct counter *counter)
{
    for (const struct event *event = events; event < events + LENGTH(events); event++) {
        if (strcasecmp(event->name, counter->name) != 0 &&
            (!event->alias || strcasecmp(event->alias, counter->name) != 0))
            continue;
        snprintf(counter->name, COUNTER_TEXT, "%s", event->name);
        snprintf(counter->description, COUNTER_TEXT, "%s", event->description);
        counter->kind = event->type;
        counter->code = event->code;
        counter->unit = strstr(event->name, "-clock") ? "nsec" : "#";
        return true;
    }
    return find_raw(counter);
}
