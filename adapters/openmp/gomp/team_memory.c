/* Memory that a team shares for one construct, as scans need. libomp would end the program. */
#include "loops.h"
#include "tasks.h"

#include <stdlib.h>

struct block {
    atomic_int users;
    _Alignas(16) char bytes[];
};

static INSTR_THREAD_LOCAL struct share {
    struct share *outer; /* that of an enclosing team */
    struct block *block;
    int level;
} * shares;

void *share_memory(size_t size)
{
    struct block *block = ORIGINAL(GOMP_single_copy_start)();
    if (!block) {
        block = allocate_or_exit(sizeof *block + size);
        block->users = LIBOMP_QUERY(omp_get_num_threads);
        ORIGINAL(GOMP_single_copy_end)(block);
    }
    struct share *share = allocate_or_exit(sizeof *share);
    *share = (struct share){shares, block, LIBOMP_QUERY(omp_get_level)};
    shares = share;
    return block->bytes;
}

void *shared_memory(void)
{
    return shares->block->bytes;
}

void work_prepare(word reductions, void **memory)
{
    if (reductions)
        ORIGINAL(GOMP_loop_start)(0, 1, 1, 0, 0, NULL, NULL, reductions, NULL);
    if (memory)
        *memory = share_memory((size_t)*memory);
}

static void end_sharing(void)
{
    while (unlikely(shares) && shares->level >= LIBOMP_QUERY(omp_get_level)) {
        struct share *share = shares;
        shares = share->outer;
        if (--share->block->users == 0)
            free(share->block);
        free(share);
    }
}

#define END(name, waits)                \
    ENTRY("GOMP_1.0", word, name, void) \
    {                                   \
        if (waits)                      \
            task_catch_up(own_task());  \
        end_sharing();                  \
        return ORIGINAL(name)();        \
    }

END(GOMP_loop_end, true)
END(GOMP_loop_end_nowait, false)
END(GOMP_sections_end, true)
END(GOMP_sections_end_nowait, false)

#define END_OR_CANCEL(name)             \
    ENTRY("GOMP_4.0", bool, name, void) \
    {                                   \
        end_sharing();                  \
        return GOMP_barrier_cancel();   \
    }

END_OR_CANCEL(GOMP_loop_end_cancel)
END_OR_CANCEL(GOMP_sections_end_cancel)
