/* A snapshot is the magic, the format's version and then records, in the encoding of wire.h. A record is its type and
 * the fields below. Regions, modules, metrics, tallies, handles and locations are numbered by their order. A field
 * marked ^ is one more than such a number or a node's id, with 0 for none. Times are ticks unless they say otherwise.
 */
#pragma once

#define SNAPSHOT_MAGIC "instr snapshot\n"

/* Once this many threads of a kind, or workers, have ended, new ones take over their locations. */
enum { ENDED_THREADS_KEPT_APART = 64 };

/* A walk of the stack ends after so many functions. A frame at this address, in no module, stands for the rest. */
enum { DEEPEST_WALK = 256, ADDRESS_OF_CUT = 1 };

/* A frame that is shown in a file whose name starts thus stands for the MPI call of the same name. */
#define MPI_ADAPTER_NAME "libinstr-mpi-"

enum record {
    /* The last: rank, ranks, pid, ending, profiling, tracing, first tick, last tick, nanoseconds between them, both in
     * nanoseconds since 1970 by rank 0's clock; host, cause of the ending */
    RECORD_PROCESS,
    RECORD_LOCATION, /* paradigm, bytes of raw events, idle since, whether waiting, for peer, with tag */
    RECORD_OPEN,     /* of the last location, innermost first: node, start, the node's visits at that time */
    RECORD_NODE,  /* of the last location: id, parent^, origin^, region^, flags, visits, time, shortest + 1, longest */
    RECORD_VALUE, /* of the last node: metric, the value's bits */
    RECORD_TALLY_ROW, /* tally, two keys, two sums */
    /* form, paradigm, role, flags, line, module^, address in it, base^, type of value, whether dropped; name, file,
       value */
    RECORD_REGION,
    RECORD_MODULE,   /* path, build id */
    RECORD_METRIC,   /* type; name, unit, description */
    RECORD_TALLY,    /* name; type and name of two keys and two sums */
    RECORD_HANDLE,   /* type, paradigm, key, parent^, group^, remote group^; name, members as 32-bit numbers */
    RECORD_NOTE,     /* text */
    RECORD_ARGUMENT, /* text; the first is the program */
    RECORD_DETAIL,   /* type, number; name, bytes */
    RECORD_SAMPLER,  /* period, whether stacks were unwound, whether under instr-run; event */
    /* Numbered by their order: node^, calling frame^, module^, address in it, whether shown, hits, nanoseconds */
    RECORD_FRAME,
    RECORD_CALLER,         /* of the last node: frame */
    RECORD_FRAME_ACCOUNT,  /* of the last frame: nanoseconds in the kernel, blocked and preempted; page faults */
    RECORD_THREAD_ACCOUNT, /* of the last location: nanoseconds in user code and in the kernel, by the kernel */
    RECORD_LOCATION_TYPE,  /* of the last location, if that is no thread: type; name */
    RECORD_CALL_SITE,      /* the last frame is no sample, but a call site of its node */
    RECORD_FRAME_REGION,   /* the last frame is an interpreted function's, and its address a line: region */
    /* Only workers have these. */
    RECORD_WORKER,         /* serial number, whether a fork server, the tick of its start */
    RECORD_UNUSED_REGIONS, /* how many numbers of regions are skipped */
    RECORD_EVENTS_START,   /* of the last location: the bytes of raw events that are earlier workers' */
    RECORD_FRAME_IDLE,     /* of the last frame: its nanoseconds times the devices that were idle in them */
    /* Any process may have this. */
    RECORD_HISTORY, /* as history.h encodes it, with times since the first tick */
    RECORD_COUNT
};

enum ending {
    ENDING_NONE, /* the process was still running */
    ENDING_CLEAN,
    ENDING_EARLY,
    ENDING_COUNT
};

enum region_form {
    FORM_NAMED,     /* given a module, its place is that of the call that returns to its address */
    FORM_FUNCTION,  /* named by its address */
    FORM_CONSTRUCT, /* its name, and the place of the call that returns to its address */
    FORM_VARIANT,   /* its base with one more parameter */
    FORM_COUNT
};

enum node_flag {
    NODE_ARTIFICIAL_ROOT = 1, /* no visits of its own: its time is that of its children */
    NODE_DETACHED_ROOT = 2,   /* TASKS: an artificial root whose time is not added to its parent's */
    NODE_INHERITED = 4,       /* its first visit began in the parent of this worker, and counts there */
};
