/* Stands between the program and the runtime, to note which construct a call belongs to. Arguments pass untouched. */
#include "interpose.h"
#include "state.h"
#include "words.h"

/* A tail call from a region's body returns to the runtime, which also calls some of these itself. */
static struct task *begin_call(enum construct construct, const void *code)
{
    struct task *task = current_task();
    if (!task || task->call.construct)
        return NULL;
    task->call = (struct call){is_program_code(code) ? code : NULL, construct};
    /* The stand-in for libgomp makes plain tasks of a taskloop, so the runtime does not know of it. */
    if (construct == CONSTRUCT_TASKLOOP)
        scope_open(task, construct, task_place(task, NULL), instr_now());
    return task;
}

static void end_call(struct task *task)
{
    if (!task)
        return;
    if (task->call.construct == CONSTRUCT_TASKLOOP)
        scope_close(task, scope_find(task, CONSTRUCT_TASKLOOP), instr_now());
    task->call = (struct call){0};
}

#define WRAP(name, count, construct, code)                           \
    INSTR_EXPORT word name(WORDS_##count(word));                     \
    word name(WORDS_##count(word))                                   \
    {                                                                \
        struct task *task = begin_call(CONSTRUCT_##construct, code); \
        word result = ORIGINAL(name)(WORDS_##count());               \
        end_call(task);                                              \
        return result;                                               \
    }

/* GCC gives the directive's line to the start of the body, but often an earlier line to the call. Places are return
 * addresses, hence the 1. */
#define OUTLINED(name, count, construct) WRAP(name, count, construct, (const char *)first + 1)
#define INLINE(name, count, construct) WRAP(name, count, construct, __builtin_return_address(0))
#define SEQUEL(name, count)                      \
    INSTR_EXPORT word name(WORDS_##count(word)); \
    word name(WORDS_##count(word))               \
    {                                            \
        return ORIGINAL(name)(WORDS_##count());  \
    }
#include "calls.def"
