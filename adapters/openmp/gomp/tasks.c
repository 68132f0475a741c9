/* Tasks, where libomp differs from libgomp. */
#include "stand_in.h"

#include <alloca.h>

enum task_flag { HAS_DEPENDENCES = 1 << 3 };

typedef void body_function(void *data);
typedef void copy_function(void *to, void *from);

ENTRY("GOMP_2.0", void, GOMP_task, body_function *body, void *data, copy_function *copy, long size, long alignment,
      bool deferred, unsigned flags, void **dependences, int priority, void *event)
{
    /* libomp would run an undeferred task on the data to be copied from, which has another layout. */
    if (!deferred && copy) {
        void *own = (void *)(((word)alloca(size + alignment) + alignment - 1) & -(word)alignment);
        copy(own, data);
        data = own;
        copy = NULL;
    }
    ORIGINAL(GOMP_task)(body, data, copy, size, alignment, deferred, flags, dependences, priority, event);
}

static void do_nothing(void *data)
{
    (void)data;
}

ENTRY("GOMP_5.1.1", void, GOMP_taskwait_depend_nowait, void **dependences)
{
    GOMP_task(do_nothing, NULL, NULL, 0, 1, true, HAS_DEPENDENCES, dependences, 0, NULL);
}

ENTRY("GOMP_4.5", void, GOMP_taskloop, WORDS_11(word))
{
    ORIGINAL(GOMP_taskloop)(WORDS_11());
}

ENTRY("GOMP_4.5", void, GOMP_taskloop_ull, WORDS_11(word))
{
    ORIGINAL(GOMP_taskloop_ull)(WORDS_11());
}
