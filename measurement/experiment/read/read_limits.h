/* What the readers refuse. doc/scoring.md states the same to users. */
#pragma once

enum {
    MOST_MEMBERS = 200000, /* of the archive */
    MOST_METRICS = 50000,
    MOST_DEFINITIONS = 16000000, /* of any other kind, such as call paths or locations */
    MOST_DEPTH = 2000000,
    MOST_TEXT_MEBIBYTES = 16, /* of one name, tag or comment */
    MOST_INFLATION = 200,     /* of a gzipped anchor.xml, once it has passed MOST_TEXT_MEBIBYTES */
    MOST_RUN_MEBIBYTES = 256,
    MOST_RUN_MEMORY_MEBIBYTES = 1024,
};
