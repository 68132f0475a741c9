#include "call.h"

#include "account.h"
#include "hooks.h"
#include "loader.h"
#include "parameter.h"
#include "store.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define IS_LARGE_PLAIN false
#define IS_LARGE_NO_FORTRAN false
#define IS_LARGE_LARGE true
static const struct row rows[] = {
#define ROW(Name, lower, form, in_group, how, ...) \
    {.name = "MPI_" #Name, .large = IS_LARGE_##form, .group = GROUP_##in_group, YES how},
#include "calls.def"
#undef ROW
};

struct loan {
    struct loan *next;
    size_t size;
    max_align_t memory[];
};

static _Atomic(instr_region) regions[CALL_ID_COUNT];
static unsigned enabled_groups;
static bool tracing;

static INSTR_THREAD_LOCAL bool inside_call;

/* Of a thread's run of failed polls, the trace keeps the first few, and then each whose number is a power of two. */
enum { POLLS_ALWAYS_TRACED = 8 };
static INSTR_THREAD_LOCAL uint64_t failed_polls;

static bool has_word(const char *list, const char *word)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(word) && memcmp(list, word, length) == 0)
            return true;
    }
    return false;
}

static void start_adapter(void)
{
    const char *list = instr_setting("INSTR_MPI_ENABLE_GROUPS");
    unsigned groups = has_word(list, "all") ? ~0U : has_word(list, "default") ? ~(unsigned)GROUP_XREQTEST : 0;
#define GROUP(name, word) groups |= has_word(list, word) ? GROUP_##name : 0;
#include "groups.def"
#undef GROUP
    enabled_groups = groups;
    tracing = instr_tracing();
    accounts_open();
}

bool group_enabled(enum group group)
{
    return enabled_groups & group;
}

/* A row's first call, and every call of a row that is not recorded. Not left to a constructor, since another library's
 * may call MPI before ours has run. */
__attribute__((noinline)) static instr_region region_slow(enum call_id id)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* Or before the core's, as that of Open MPI's C++ library does. There are no settings yet. */
    if (!*instr_setting("INSTR_MERGE"))
        return NULL;
    pthread_once(&once, start_adapter);
    const struct row *row = &rows[id];
    if (!group_enabled(row->group))
        return NULL;
    instr_region region = instr_region_define(
        &(struct instr_region_spec){.name = row->name, .file = "MPI", .paradigm = PARADIGM_MPI, .role = row->role});
    atomic_store_explicit(&regions[id], region, memory_order_release);
    return region;
}

void call_begin(struct call *call, enum call_id id, bool fortran, const void *caller)
{
    /* MPICH's Fortran layer and ROMIO call MPI_*, which must not count again. The program's callbacks must. */
    call->nested = inside_call;
    if (call->nested && is_library_code(caller)) {
        call->row = NULL;
        return;
    }
    inside_call = true;

    instr_region region = atomic_load_explicit(&regions[id], memory_order_acquire);
    if (unlikely(!region))
        region = region_slow(id);
    call->row = &rows[id];
    call->region = region;
    call->caller = caller;
    call->fortran = fortran;
    call->fruitless = false;
    call->loans = NULL;
    if (unlikely(failed_polls >= POLLS_ALWAYS_TRACED))
        instr_trace_mark();
    call->begin = region ? instr_now() : 0;
    call->recorded = region && instr_enter(region, call->begin);
    call->traced = call->recorded && tracing;
    if (call->row->before)
        call->row->before(call);
}

static void thin_out_polls(const struct call *call)
{
    failed_polls = call->fruitless && !call->nested ? failed_polls + 1 : 0;
    if (failed_polls > POLLS_ALWAYS_TRACED && failed_polls & (failed_polls - 1))
        instr_trace_rewind();
}

int call_end(struct call *call, int result)
{
    if (!call->row)
        return result;
    call->end = call->recorded ? instr_now() : 0;
    call->result = result;
    hook *finish = likely(result == MPI_SUCCESS) ? call->row->after : call->row->failed;
    if (finish)
        finish(call);
    if (call->recorded) {
        account_visit(call);
        instr_leave(call->region, call->end);
    }
    if (call->traced)
        thin_out_polls(call);
    while (unlikely(call->loans)) {
        struct loan *loan = call->loans;
        call->loans = loan->next;
        pool_give(loan, loan->size);
    }
    inside_call = call->nested;
    return result;
}

void *call_borrow(struct call *call, size_t size)
{
    struct loan *loan = pool_take(sizeof *loan + size);
    if (!loan)
        return NULL;
    loan->next = call->loans;
    loan->size = sizeof *loan + size;
    call->loans = loan;
    return loan->memory;
}
