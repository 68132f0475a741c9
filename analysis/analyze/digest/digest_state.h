/* What the parts of the digest share. */
#pragma once

#include "digest.h"
#include "hash_table.h"
#include "store.h"

struct tree_node {
    uint32_t parent;
    def_id region;
    uint32_t followers[2]; /* the nodes that were last entered after entering it, and after leaving it */
    struct region_kind kind;
    uint32_t work; /* its entry in the next step's work, if that entry names it */
};

struct team {
    def_id communicator;
    uint32_t member; /* NO_ID if there is nobody to meet */
    uint64_t meetings;
    bool has_forked, has_just_met;
    uint32_t outer_node;
    struct key outer_task;
};

struct digest {
    const struct program *program;
    struct trace_stream *stream;
    def_id location;
    bool is_primary, has_siblings, has_begun, has_ended;
    uint64_t unbalanced;

    ARRAY(struct tree_node) tree;
    struct hash_table children;
    uint32_t node, guess_owner; /* the latter is twice a node, plus the index of the follower */
    uint32_t hidden;            /* open regions inside a call whose inside does not count */
    bool is_in_mpi;
    int64_t now;    /* up to which time is accounted for */
    int64_t latest; /* of the events read */

    /* Steps that have not been handed over, and after them the parts of the next one. */
    ARRAY(struct node) nodes;
    ARRAY(struct step) steps;
    ARRAY(struct work) work;
    ARRAY(struct operation) operations;
    size_t next_work, next_operation;
    int64_t next_start;
    struct batch_summary ready; /* the first steps, with nothing left to resolve */
    uint64_t operations_gone;

    struct hash_table unresolved; /* requests, to one more than the number of their operation */
    size_t most_unresolved;
    bool has_probed;
    struct hash_table members, forks; /* by communicator */

    ARRAY(struct team) teams;
    bool is_forking;
    struct key task;             /* the current one; zero once it is complete */
    struct hash_table suspended; /* tasks, to one more than their node */
    struct hash_table held;      /* locks, to how often */
};

static inline struct region_kind current_kind(const struct digest *digest)
{
    return digest->tree.items[digest->node].kind;
}

static inline struct operation *add_operation(struct digest *digest, enum operation_kind kind, unsigned flags,
                                              enum pattern pattern)
{
    PUSH(&digest->operations, (struct operation){.kind = kind, .flags = flags, .pattern = pattern});
    return &digest->operations.items[digest->operations.count - 1];
}

/* Books the time up to `time` as work in the current node. */
void work_until(struct digest *digest, int64_t time);

/* Ends a step whose call fills the time from `now` to `exit`, with the operations added since the last. */
void end_step(struct digest *digest, int64_t exit, unsigned flags);

uint32_t member_index(struct digest *digest, def_id communicator);

void digest_mpi_event(struct digest *digest, const struct trace_event *event);
void leave_mpi_call(struct digest *digest);
void give_up_resolving(struct digest *digest, struct operation *operation);

void digest_thread_event(struct digest *digest, const struct trace_event *event);
void leave_scheduling_point(struct digest *digest, int64_t time);
void pause_scheduling_point(struct digest *digest, int64_t time);
