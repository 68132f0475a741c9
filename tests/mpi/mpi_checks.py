"""What must hold in the trace of any correct MPI program, and a way to run the C programs of these tests."""
import collections
import json

from otf2 import events

from harness.trace import Trace

TRACED = {"INSTR_ENABLE_TRACING": "true"}
POLLS = {"MPI_Test", "MPI_Testall", "MPI_Testany", "MPI_Testsome", "MPI_Iprobe", "MPI_Improbe", "MPI_Win_test",
         "MPI_Request_get_status", "MPI_Parrived"}


def build(work, mpi, name, *flags, options=()):
    work.copy("mpi/expect.h")
    return work.build(work.mpi(mpi).cc, f"mpi/{name}.c", *flags, options=options)


def tally(profile, name):
    """The rows of a tally, in a list by rank."""
    return [process.get(name, []) for process in json.loads((profile.directory / "run.json").read_text())["processes"]]


def world_ranks(group):
    return [Trace.place(location)[0] for location in group.members]


def world_rank(communicator, own, peer):
    if hasattr(communicator, "groupA"):
        one, other = world_ranks(communicator.groupA), world_ranks(communicator.groupB)
        return (other if own in one else one)[peer]
    return (world_ranks(communicator.group) or [own])[peer]


def members(communicator, own):
    if hasattr(communicator, "groupA"):
        return world_ranks(communicator.groupA) + world_ranks(communicator.groupB)
    return world_ranks(communicator.group) or [own]


def with_ranks(trace, *types):
    return [(rank, event) for (rank, _), stream in trace.events.items() for event in stream if isinstance(event, types)]


def messages(trace):
    """Counts of (sender, receiver, communicator, tag, bytes), as they were sent and as they were received."""
    def envelope(message):
        return message.communicator._ref, message.msg_tag, message.msg_length

    sent = collections.Counter(
        (rank, world_rank(each.communicator, rank, each.receiver), *envelope(each))
        for rank, each in with_ranks(trace, events.MpiSend, events.MpiIsend))
    received = collections.Counter(
        (world_rank(each.communicator, rank, each.sender), rank, *envelope(each))
        for rank, each in with_ranks(trace, events.MpiRecv, events.MpiIrecv))
    return sent, received


def assert_requests_complete(trace):
    def ids(*types):
        return collections.Counter((rank, event.request_id) for rank, event in with_ranks(trace, *types))

    assert (ids(events.MpiIsend, events.MpiIrecvRequest, events.NonBlockingCollectiveRequest) ==
            ids(events.MpiIsendComplete, events.MpiIrecv, events.MpiRequestCancelled,
                events.NonBlockingCollectiveComplete))


def assert_collectives_have_all_members(trace):
    seen = collections.defaultdict(collections.Counter)
    for rank, event in with_ranks(trace, events.MpiCollectiveEnd, events.NonBlockingCollectiveComplete):
        seen[event.communicator._ref, tuple(members(event.communicator, rank)), event.collective_op.value][rank] += 1
    for (_, ranks, _), counts in seen.items():
        assert set(counts) == set(ranks) and len(set(counts.values())) == 1


def sound_trace(profile):
    """The run's trace, which agrees with its profile and in which every send has its receive."""
    trace = Trace(profile.directory)
    visits = profile.by_region()
    for poll in POLLS & set(visits):
        assert 0 < trace.visits[poll] <= visits[poll]
        trace.visits[poll] = visits[poll]
    trace.assert_agrees_with(profile)
    sent, received = messages(trace)
    assert sent == received
    assert_requests_complete(trace)
    assert_collectives_have_all_members(trace)
    return trace
