#include "supply.h"

#include "store.h"
#include "wire.h"

#include <string.h>

struct source {
    struct digest *digest;
    struct writer bytes;
    struct crew_send sending;
};

struct supply {
    struct program *program;
    const struct crew *crew;
    struct source *sources; /* by location */
};

/* A batch's tag is made from its location. */
enum { TAG_ORDER = CREW_FIRST_TAG, TAG_FIRST_BATCH };

struct supply *supply_open(struct program *program, const struct crew *crew)
{
    struct supply *supply = NEW(struct supply, 1);
    *supply = (struct supply){program, crew, NEW(struct source, program->location_count)};
    return supply;
}

void supply_close(struct supply *supply)
{
    for (def_id location = 0; location < supply->program->location_count; location++) {
        struct source *source = &supply->sources[location];
        crew_finish_send(supply->crew, &source->sending);
        digest_close(source->digest);
        free(source->bytes.bytes);
    }
    free(supply->sources);
    free(supply);
}

/* The leader has the replay to do as well, so it is dealt the last card of each round. */
static int owner_of(const struct supply *supply, def_id location)
{
    return (int)((process_of(supply->program, location) + 1) % (unsigned)supply->crew->size);
}

static struct batch digest_batch(struct supply *supply, def_id location)
{
    struct source *source = &supply->sources[location];
    if (!source->digest)
        source->digest = digest_open(supply->program, location);
    return digest_next(source->digest);
}

static void close_digest(struct source *source)
{
    digest_close(source->digest);
    source->digest = NULL;
}

static void order(const struct supply *supply, def_id location)
{
    crew_send(supply->crew, owner_of(supply, location), TAG_ORDER, &location, sizeof location);
}

void supply_begin_pass(struct supply *supply)
{
    for (def_id location = 0; location < supply->program->location_count; location++) {
        close_digest(&supply->sources[location]);
        if (owner_of(supply, location))
            order(supply, location);
    }
}

static void pack(struct writer *bytes, const struct batch *batch)
{
    const struct batch_summary *summary = &batch->summary;
    bytes->size = 0;
    put_raw(bytes, summary, sizeof *summary);
    put_raw(bytes, batch->nodes, summary->node_count * sizeof *batch->nodes);
    put_raw(bytes, batch->steps, summary->step_count * sizeof *batch->steps);
    put_raw(bytes, batch->work, summary->work_count * sizeof *batch->work);
    put_raw(bytes, batch->operations, summary->operation_count * sizeof *batch->operations);
    require_memory(!bytes->failed);
}

static struct batch unpack(unsigned char *bytes)
{
    struct batch batch;
    memcpy(&batch.summary, bytes, sizeof batch.summary);
    batch.nodes = (const void *)(bytes + sizeof batch.summary);
    batch.steps = (const void *)(batch.nodes + batch.summary.node_count);
    batch.work = (const void *)(batch.steps + batch.summary.step_count);
    batch.operations = (void *)(batch.work + batch.summary.work_count);
    return batch;
}

struct batch supply_next(struct supply *supply, def_id location)
{
    int owner = owner_of(supply, location);
    if (!owner)
        return digest_batch(supply, location);
    struct writer *bytes = &supply->sources[location].bytes;
    crew_receive(supply->crew, owner, TAG_FIRST_BATCH + (int)location, bytes);
    struct batch batch = unpack(bytes->bytes);
    if (!batch.summary.is_last)
        order(supply, location);
    return batch;
}

void supply_serve(struct program *program, const struct crew *crew)
{
    struct supply *supply = program ? supply_open(program, crew) : NULL;
    struct writer received = {0};
    for (;;) {
        def_id location;
        crew_receive(crew, 0, TAG_ORDER, &received);
        memcpy(&location, received.bytes, sizeof location);
        if (!supply || location >= program->location_count)
            break;
        struct source *source = &supply->sources[location];
        struct batch batch = digest_batch(supply, location);
        crew_finish_send(crew, &source->sending);
        pack(&source->bytes, &batch);
        crew_start_send(crew, 0, TAG_FIRST_BATCH + (int)location, &source->bytes, &source->sending);
        if (batch.summary.is_last)
            close_digest(source);
    }
    free(received.bytes);
    if (supply)
        supply_close(supply);
}

void supply_dismiss(const struct crew *crew)
{
    for (int peer = 1; peer < crew->size; peer++)
        crew_send(crew, peer, TAG_ORDER, &(def_id){NO_ID}, sizeof(def_id));
}
