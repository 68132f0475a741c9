#include "history/tree_reading.h"

#include "model/location.h"
#include "model/metrics.h"
#include "profile/regions.h"
#include "profile/tree.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FEWEST_REPEATS = 3, MOST_TRAFFIC_METRICS = 8 };

/* By a node's id. Times are ticks. */
static struct node_reading {
    uint64_t total, self;
    uint64_t self_so_far; /* that the history has */
    uint64_t begun;       /* visits; between the walk of the open ones and their reading, only of those */
    uint32_t path_hash;
    uint16_t level; /* how many repeated nodes are at or above it */
    uint8_t kind;
    bool is_open;
} * nodes;
static size_t capacity;

/* A worker does not unmap its parent's, which may have been moving as it forked. */
void tree_reading_start(void)
{
    nodes = NULL;
    capacity = 0;
}

/* Not from the arena, whose lock the interrupted code may hold. */
static void make_room(size_t count)
{
    if (count <= capacity)
        return;
    size_t size = 2 * count * sizeof *nodes;
    void *memory = nodes ? (void *)syscall(SYS_mremap, nodes, capacity * sizeof *nodes, size, (long)MREMAP_MAYMOVE)
                         : (void *)syscall(SYS_mmap, NULL, size, (long)(PROT_READ | PROT_WRITE),
                                           (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    if (memory == MAP_FAILED)
        return;
    nodes = memory;
    capacity = 2 * count;
}

#define FOR_NODES(node, location)                                                               \
    for (const struct node *node = load_acquire((location)->root); node && node->id < capacity; \
         node = load_acquire(node->next))

static bool is_artificial(const struct node *node)
{
    return node->flags & NODE_ARTIFICIAL_ROOT;
}

uint32_t tree_item_key(enum item_type type, const struct node *node, uint32_t place)
{
    enum thread_kind kind = node->id < capacity ? nodes[node->id].kind : THREAD_KIND_OTHER;
    if (!node->region)
        return item_key(type, kind, PARADIGM_MEASUREMENT_SYSTEM, ROLE_ARTIFICIAL, place);
    const struct instr_region_spec *spec = &region_without_parameters(node->region)->spec;
    /* Only for MPI does it matter which thread of the team it was. */
    if (kind == THREAD_KIND_PRIMARY && spec->paradigm != PARADIGM_MPI)
        kind = THREAD_KIND_TEAM;
    return item_key(type, kind, spec->paradigm, spec->role, place);
}

/* ---- Self times ---- */

/* The time of a running task has not yet gone to its stub, so it would count twice. */
struct running_tasks {
    const struct node *caller;
    uint64_t ticks;
};

/* A task's clock stands still while another runs inside it. */
static struct running_tasks note_open_visits(const struct location *location, uint64_t now)
{
    struct running_tasks tasks = {NULL, 0};
    uint64_t idle_since = location_idle_since(location),
             until = now = idle_since && idle_since < now ? idle_since : now;
    const struct node *top = load_acquire(location->top), *outermost = NULL;
    size_t most = capacity; /* the thread may be changing the chain */
    for (const struct node *node = top; node && most--; node = node_beneath(node))
        outermost = node->flags & NODE_DETACHED_ROOT ? node : outermost;
    most = capacity;
    for (const struct node *node = top; node && most--; node = node_beneath(node)) {
        uint64_t start = load_relaxed(node->start), ticks = until > start ? until - start : 0;
        if (node->flags & NODE_DETACHED_ROOT) {
            until = node == outermost ? now : start;
            tasks.caller = node_beneath(node);
        } else if (!is_artificial(node) && node->id < capacity) {
            struct node_reading *own = &nodes[node->id];
            own->is_open = true;
            own->total = ticks;
            own->begun = load_relaxed(node->visits) + 1;
            tasks.ticks += node->parent && node->parent->flags & NODE_DETACHED_ROOT ? ticks : 0;
        }
    }
    return tasks;
}

static void read_totals(const struct location *location, enum thread_kind kind)
{
    FOR_NODES(node, location)
    {
        struct node_reading *own = &nodes[node->id];
        uint64_t ticks = load_relaxed(node->ticks), visits = load_relaxed(node->visits);
        bool is_still_open = own->is_open && own->begun == visits + 1;
        own->self = own->total = ticks + (is_still_open ? own->total : 0);
        own->begun = visits + is_still_open;
        own->is_open = false;
        own->kind = kind;
        const struct node *above =
            is_artificial(node) && node->origin && !(node->flags & NODE_DETACHED_ROOT) ? node->origin : node->parent;
        uint32_t hash = above ? nodes[above->id].path_hash : 0;
        own->path_hash = node->region ? (uint32_t)((hash + node->region_id + 1) * HASH_FACTOR >> 32) : hash;
        if (node->parent)
            nodes[node->parent->id].self -= own->total;
    }
}

static bool is_task_stub(const struct node *node)
{
    enum role role = node->region->spec.role;
    return (role == ROLE_TASK || role == ROLE_TASK_UNTIED) && !(node->parent->flags & NODE_DETACHED_ROOT);
}

static void add_self_times(const struct location *location, struct moment last, struct moment now,
                           struct item_pool *pool)
{
    uint64_t elapsed = now.ticks - last.ticks;
    FOR_NODES(node, location)
    {
        struct node_reading *own = &nodes[node->id];
        int64_t gain = (int64_t)(own->self - own->self_so_far);
        if (gain <= 0 || is_artificial(node) || (node->parent && is_task_stub(node)))
            continue;
        uint64_t ticks = (uint64_t)gain < elapsed ? (uint64_t)gain : elapsed;
        own->self_so_far += ticks;
        uint32_t place = node->region_id << KEY_FUNCTION | (own->path_hash & ((1U << KEY_FUNCTION) - 1));
        pool_add(pool, (struct history_item){tree_item_key(ITEM_SELF_TIME, node, place), node->id,
                                             moment_between(last, now, last.ticks + ticks) - last.nanoseconds});
    }
}

/* ---- Marks ---- */

/* Steps are counted best by the outermost of the repeated nodes, and among those by the costliest. */
static bool ranks_below(uint32_t first, uint32_t second)
{
    return nodes[first].level != nodes[second].level ? nodes[first].level > nodes[second].level
                                                     : nodes[first].total < nodes[second].total;
}

void tree_keep_mark(struct history_interval *interval, struct history_mark mark)
{
    struct history_mark *end = interval->marks + interval->mark_count, *lowest = interval->marks;
    for (struct history_mark *each = interval->marks; each < end; each++) {
        if (each->id == mark.id) {
            *each = mark;
            return;
        }
        lowest = ranks_below(each->id, lowest->id) ? each : lowest;
    }
    if (interval->mark_count < MOST_MARKS)
        interval->marks[interval->mark_count++] = mark;
    else if (ranks_below(lowest->id, mark.id))
        *lowest = mark;
}

/* A node is repeated if it has clearly more visits than its caller. The primary thread's come before another's. */
static void add_marks(const struct location *location, struct moment last, struct moment now,
                      struct history_interval *reading)
{
    FOR_NODES(node, location)
    {
        if (!node->parent) {
            nodes[node->id].level = location->id != 0;
            continue;
        }
        struct node_reading *own = &nodes[node->id], *above = &nodes[node->parent->id];
        bool is_repeated = own->begun >= FEWEST_REPEATS && own->begun >= above->begun + above->begun / 2;
        own->level = (uint16_t)(above->level + is_repeated);
        uint64_t start = load_relaxed(node->start);
        if (is_repeated && start > last.ticks && own->begun < UINT32_MAX && !is_artificial(node->parent))
            tree_keep_mark(reading, (struct history_mark){node->id, (uint32_t)own->begun,
                                                          moment_between(last, now, start) - clock_origin.nanoseconds});
    }
}

/* ---- Bytes ---- */

struct traffic_metrics {
    size_t count;
    struct {
        const struct metric *metric;
        enum traffic_kind traffic;
    } items[MOST_TRAFFIC_METRICS];
};

static void find_traffic_metrics(struct traffic_metrics *found)
{
    static const struct {
        const char *name;
        enum traffic_kind traffic;
    } names[MOST_TRAFFIC_METRICS] = {{"bytes_sent", TRAFFIC_SENT},    {"bytes_received", TRAFFIC_RECEIVED},
                                     {"bytes_put", TRAFFIC_SENT},     {"bytes_get", TRAFFIC_RECEIVED},
                                     {"io_bytes_read", TRAFFIC_READ}, {"io_bytes_written", TRAFFIC_WRITTEN}};
    found->count = 0;
    FOR_LIST(const struct metric, metric, metrics_first()) {
        for (size_t i = 0; names[i].name && metric->type == VALUE_UNSIGNED; i++) {
            if (strcmp(metric->name, names[i].name) == 0) {
                found->items[found->count].metric = metric;
                found->items[found->count++].traffic = names[i].traffic;
            }
        }
    }
}

static void add_traffic(const struct location *location, const struct traffic_metrics *metrics,
                        uint64_t traffic[TRAFFIC_COUNT])
{
    FOR_NODES(node, location)
    for (const struct node_value *value = load_acquire(node->values); value; value = value->next)
        for (size_t i = 0; i < metrics->count; i++)
            if (value->metric == metrics->items[i].metric)
                traffic[metrics->items[i].traffic] += load_relaxed(value->value.count);
}

void tree_read(struct moment last, struct moment now, struct item_pool *pool, struct history_interval *reading,
               uint64_t traffic[TRAFFIC_COUNT])
{
    struct traffic_metrics metrics;
    find_traffic_metrics(&metrics);
    make_room(tree_node_count());
    FOR_LOCATIONS(location) {
        if (location->type != LOCATION_THREAD)
            continue;
        enum thread_kind kind = !location->id                           ? THREAD_KIND_PRIMARY
                                : location->paradigm == PARADIGM_OPENMP ? THREAD_KIND_TEAM
                                                                        : THREAD_KIND_OTHER;
        struct running_tasks tasks = note_open_visits(location, clock_now());
        read_totals(location, kind);
        if (tasks.caller && tasks.caller->id < capacity)
            nodes[tasks.caller->id].self -= tasks.ticks;
        add_self_times(location, last, now, pool);
        if (kind != THREAD_KIND_TEAM)
            add_marks(location, last, now, reading);
        if (metrics.count)
            add_traffic(location, &metrics, traffic);
    }
}
