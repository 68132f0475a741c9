/* The input is a snapshot. It goes through all that a reader does with one, into the current directory. */
#include "experiment.h"
#include "fuzz.h"
#include "history_read.h"
#include "layout.h"
#include "merge_and_write.h"

#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    struct local_experiment local = {0};
    struct problem problem;
    if (local_add_snapshot(&local, input, size, &problem)) {
        /* Its end serves as the raw events. */
        mkdir("recovered", 0777);
        mkdir("recovered/" WORK_DIRECTORY, 0777);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "recovered/" FILE_EVENTS, local.processes.items[0].header.rank, 0U);
        write_bytes(path, input + size - (size < 256 ? size : 256), size < 256 ? size : 256);
        bool has_profile = local.processes.items[0].header.profiling;
        REQUIRE(merge_and_write(&local, &(struct transport){.size = 1}, "recovered", &problem) != WRITE_FAILED);
        remove(path);
        struct experiment experiment;
        if (has_profile) {
            REQUIRE(experiment_open(&experiment, "recovered", &problem));
            static struct histories histories;
            REQUIRE(histories_open(&histories, experiment.profile, &problem));
            while (histories_next(&histories))
                continue;
            histories_free(&histories);
            experiment_close(&experiment);
        }
    }
    local_free(&local);
    return 0;
}
