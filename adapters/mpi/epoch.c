/* The synchronisation of windows, which completes their pending operations. */
#include "account.h"
#include "communicator.h"
#include "hooks.h"
#include "window.h"

enum reach { LOCAL, REMOTE_TOO };

static void complete_target(const struct call *call, struct window *window, int target, enum reach reach)
{
    struct pending *pending = &window->targets[target];
    if (!pending->id)
        return;
    if (!pending->locally_complete)
        TRACE(call, RMA_COMPLETE_LOCAL, end, window->handle, pending->id);
    pending->locally_complete = true;
    if (reach == REMOTE_TOO) {
        TRACE(call, RMA_COMPLETE_REMOTE, end, window->handle, pending->id);
        pending->id = 0;
    }
}

/* These two give the window's handle, or none. */
static instr_handle complete_one(const struct call *call, enum reach reach)
{
    struct window *window = window_find(call->win);
    if (!window || call->dest < 0 || call->dest >= window->size)
        return 0;
    store_lock();
    complete_target(call, window, call->dest, reach);
    store_unlock();
    return window->handle;
}

static instr_handle complete_all(const struct call *call, enum reach reach)
{
    struct window *window = window_find(call->win);
    if (!window)
        return 0;
    store_lock();
    for (int target = window->first_listed; target != NO_TARGET; target = window->targets[target].next) {
        complete_target(call, window, target, reach);
        window->targets[target].listed = reach == LOCAL;
    }
    if (reach == REMOTE_TOO)
        window->first_listed = NO_TARGET;
    store_unlock();
    return window->handle;
}

void after_win_fence(struct call *call)
{
    if (!window_find(call->win))
        return;
    TRACE_BARE(call, RMA_COLLECTIVE_BEGIN, begin);
    instr_handle window = complete_all(call, REMOTE_TOO);
    TRACE(call, RMA_COLLECTIVE_END, end, COLLECTIVE_BARRIER, SYNC_PROCESS | SYNC_MEMORY, window);
}

void after_win_post(struct call *call)
{
    struct window *window = window_find(call->win);
    if (!window)
        return;
    window->exposure_group = group_handle(call->group);
    TRACE(call, RMA_GROUP_SYNC, end, SYNC_PROCESS, window->handle, window->exposure_group);
}

void after_win_start(struct call *call)
{
    struct window *window = window_find(call->win);
    if (!window)
        return;
    window->access_group = group_handle(call->group);
    TRACE(call, RMA_GROUP_SYNC, end, SYNC_PROCESS, window->handle, window->access_group);
}

void after_win_complete(struct call *call)
{
    const struct window *window = window_find(call->win);
    if (!window)
        return;
    complete_all(call, REMOTE_TOO);
    TRACE(call, RMA_GROUP_SYNC, end, SYNC_PROCESS | SYNC_MEMORY, window->handle, window->access_group);
}

void after_win_wait(struct call *call)
{
    const struct window *window = window_find(call->win);
    if (window)
        TRACE(call, RMA_GROUP_SYNC, end, SYNC_PROCESS | SYNC_MEMORY, window->handle, window->exposure_group);
}

void after_win_test(struct call *call)
{
    call->fruitless = !*call->flag;
    if (!call->fruitless)
        after_win_wait(call);
}

void after_win_lock(struct call *call)
{
    const struct window *window = window_find(call->win);
    if (window && call->dest != MPI_PROC_NULL)
        TRACE(call, RMA_LOCK, begin, window->handle, call->dest, call->lock_type == MPI_LOCK_SHARED);
}

void after_win_lock_all(struct call *call)
{
    const struct window *window = window_find(call->win);
    if (window)
        TRACE(call, RMA_LOCK, begin, window->handle, TARGET_ALL, true);
}

void after_win_unlock(struct call *call)
{
    instr_handle window = complete_one(call, REMOTE_TOO);
    TRACE(call, RMA_UNLOCK, end, window, call->dest);
}

void after_win_unlock_all(struct call *call)
{
    instr_handle window = complete_all(call, REMOTE_TOO);
    TRACE(call, RMA_UNLOCK, end, window, TARGET_ALL);
}

void after_win_flush(struct call *call)
{
    complete_one(call, REMOTE_TOO);
}

void after_win_flush_all(struct call *call)
{
    complete_all(call, REMOTE_TOO);
}

void after_win_flush_local(struct call *call)
{
    complete_one(call, LOCAL);
}

void after_win_flush_local_all(struct call *call)
{
    complete_all(call, LOCAL);
}
