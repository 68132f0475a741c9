/* Stands between the program and the runtime, to note which construct a call belongs to. Arguments pass untouched. */
#include "interpose.h"
#include "own_events.h"
#include "state.h"
#include "words.h"

/* A tail call from a region's body returns to the runtime, which also calls some of these itself. */
static struct task *begin_call(enum construct construct, const void *code)
{
    struct task *task = current_task();
    if (!task || task->call.construct)
        return NULL;
    task->call = (struct call){is_program_code(code) ? code : NULL, construct};
    return task;
}

static void end_call(struct task *task)
{
    if (task)
        task->call = (struct call){0};
}

void *instr_openmp_call_begin(const void *code)
{
    return begin_call(CONSTRUCT_TASK, code);
}

void instr_openmp_call_end(void *call)
{
    end_call(call);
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

#define OUTLINED(name, count, construct) WRAP(name, count, construct, PLACE_OF_BODY(first))
#define INLINE(name, count, construct) WRAP(name, count, construct, __builtin_return_address(0))
#define FORWARD(name, count)                     \
    INSTR_EXPORT word name(WORDS_##count(word)); \
    word name(WORDS_##count(word))               \
    {                                            \
        return ORIGINAL(name)(WORDS_##count());  \
    }
#include "calls.def"
