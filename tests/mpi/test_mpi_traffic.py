"""One pattern of traffic from all four bindings on both libraries. The numbers are worked out from traffic.c."""
import collections
import re

import pytest
from otf2 import enums, events

from harness.workspace import PROGRAMS
from mpi_checks import POLLS, TRACED, build, sound_trace, tally, with_ranks

BINDINGS = {"c": None, "mpif.h": ["-fallow-argument-mismatch"], "mpi": ["-DMODULE", "-fallow-argument-mismatch"],
            "mpi_f08": ["-DF08"]}

# (routine, call): visits, integers sent, integers received. A tuple has one number per rank.
MESSAGES = {
    "blocking": {
        "Irecv": (1, 0, 0), "Send": (1, (10, 11, 12), 0), "Wait": (2, 0, (12, 10, 11)), "Sendrecv": (1, 12, 12),
        "Type_vector": (1, 0, 0), "Type_commit": (1, 0, 0), "Type_free": (1, 0, 0),
        "Sendrecv_replace": (1, (5, 5, 0), (0, 5, 5)), "Isend": (1, 7, 0), "Recv": (1, 0, 7)},
    "completions": {
        "Irecv": (8, 0, 0), "Ssend": (5, 15, 0), "Issend": (1, 6, 0), "Isend": (1, 0, 0), "Cancel": (1, 0, 0),
        "Waitany": (1, 0, 1), "Waitsome": (1, 0, 2), "Test": (0, 0, 3), "Testany": (0, 0, 4), "Testsome": (0, 0, 5),
        "Testall": (0, 0, 6), "Waitall": (1, 0, 0)},
    "persistent": {
        "Recv_init": (1, 0, 0), "Send_init": (1, 0, 0), "Startall": (1, 8, 0), "Start": (2, 8, 0),
        "Waitall": (2, 0, 16), "Wait": (1, 0, 0), "Request_free": (2, 0, 0)},
    "matched": {
        "Comm_split": (1, 0, 0), "Isend": (2, 20, 0), "Mprobe": (2, 0, 0), "Mrecv": (1, 0, 9), "Imrecv": (1, 0, 0),
        "Comm_free": (1, 0, 0), "Waitall": (1, 0, 11)},
    "collectives": {
        "Barrier": (1, 0, 0), "Get_address": (1, 0, 0), "Type_create_hindexed": (1, 0, 0), "Type_commit": (1, 0, 0),
        "Type_free": (1, 0, 0), "Bcast": (1, (0, 6, 0), 2), "Reduce": (1, 2, (0, 6, 0)), "Gather": (1, 2, (0, 6, 0)),
        "Gatherv": (1, (1, 2, 3), (0, 6, 0)), "Scatter": (1, (0, 6, 0), 2), "Scatterv": (1, (0, 6, 0), (1, 2, 3)),
        "Allreduce": (1, 6, 6), "Allgather": (1, 6, 6), "Allgatherv": (1, (3, 6, 9), 6), "Alltoall": (1, 6, 6),
        "Alltoallv": (1, (3, 6, 9), 6), "Alltoallw": (1, (3, 6, 9), 6), "Reduce_scatter": (1, 6, (3, 6, 9)),
        "Reduce_scatter_block": (1, 6, 6), "Scan": (1, (6, 4, 2), (2, 4, 6)), "Exscan": (1, (4, 2, 0), (0, 2, 4))},
    "in_place": {
        "Allreduce": (1, 4, 4), "Reduce": (1, (2, 0, 2), (0, 4, 0)), "Gather": (1, (2, 0, 2), (0, 4, 0)),
        "Gatherv": (1, (1, 0, 3), (0, 4, 0)), "Scatter": (1, (0, 4, 0), (2, 0, 2)),
        "Scatterv": (1, (0, 4, 0), (1, 0, 3)), "Allgather": (1, 4, 4), "Allgatherv": (1, (2, 4, 6), (5, 4, 3)),
        "Alltoall": (1, 4, 4), "Alltoallv": (1, (5, 6, 7), (5, 6, 7)), "Reduce_scatter": (1, (5, 4, 3), (2, 4, 6)),
        "Reduce_scatter_block": (1, 4, 4), "Scan": (1, (4, 2, 0), (0, 2, 4)), "Exscan": (1, (4, 2, 0), (0, 2, 4))},
    "nonblocking": {
        "Comm_idup": (1, 0, 0), "Ibcast": (1, 0, 0), "Waitall": (1, (0, 9, 0), 3), "Iallreduce": (1, 0, 0),
        "Wait": (1, 10, 10), "Comm_free": (1, 0, 0)},
    "neighbors": {
        "Cart_create": (1, 0, 0), "Neighbor_alltoall": (1, (2, 4, 2), (2, 4, 2)), "Ineighbor_allgather": (1, 0, 0),
        "Wait": (1, (3, 6, 3), (3, 6, 3)), "Comm_free": (1, 0, 0)},
    "between_groups": {
        "Comm_split": (1, 0, 0), "Intercomm_create": (1, 0, 0), "Send": ((0, 0, 1), (0, 0, 13), 0),
        "Recv": ((0, 1, 0), 0, (0, 13, 0)), "Bcast": (1, (0, 2, 0), (0, 0, 2)), "Gather": (1, (2, 2, 0), (0, 0, 4)),
        "Allreduce": (1, (2, 2, 4), (2, 2, 4)), "Comm_free": (2, 0, 0)},
}
ONE_SIDED = {  # visits, put, got
    "one_sided": {
        "Win_allocate": (1, 0, 0), "Win_fence": (3, 0, 0), "Put": (2, 4, 0), "Accumulate": (1, 2, 0),
        "Win_lock": (1, 0, 0), "Rget": (1, 0, 3), "Wait": (1, 0, 0), "Fetch_and_op": (1, 1, 1),
        "Win_unlock": (1, 0, 0), "Win_free": (1, 0, 0)}}
FILES = {  # visits, written, read
    "files": {
        "File_open": (1, 0, 0), "File_write_at_all": (1, 10, 0), "File_seek": (1, 0, 0), "File_read": (1, 0, 4),
        "File_iread_at": (1, 0, 0), "Wait": (1, 0, 6), "Barrier": (1, 0, 0), "File_close": (1, 0, 0)}}
MAIN = {"main": {"Init": (1, 0, 0), "Comm_rank": (1, 0, 0), "Comm_size": (1, 0, 0), "Finalize": (1, 0, 0)}}


def expected_profile():
    expected = {}
    for table, outward, inward in ((MESSAGES | MAIN, "bytes_sent", "bytes_received"),
                                   (ONE_SIDED, "bytes_put", "bytes_get"), (FILES, "io_bytes_written", "io_bytes_read")):
        for routine, calls in table.items():
            for call, row in calls.items():
                for metric, unit, value in zip(("visits", outward, inward), (1, 4, 4), row):
                    values = value if isinstance(value, tuple) else (value,) * 3
                    if any(values):
                        expected[routine, "MPI_" + call, metric] = tuple(unit * each for each in values)
    return expected


def measured_profile(profile):
    """All that the calls have but their times, and the visits of polls."""
    measured = {}
    for path in profile.paths:
        if path.region.paradigm == "mpi":
            routine = path.parent.region.name.removeprefix("pattern::").replace("traffic", "main")
            for metric, values in path.values.items():
                counts = "bytes" in metric or metric == "visits" and path.region.name not in POLLS
                if counts and any(values):
                    measured[routine, path.region.name, metric] = values
    return measured


def source_line(name, text):
    (number,) = (number for number, line in enumerate((PROGRAMS / "mpi" / name).read_text().splitlines(), 1)
                 if re.search(text, line))
    return number


def assert_tallies(profile, source):
    ring = 10 + 12 + 7 + 15 + 6 + 16
    matrix = [{row["to"]: (row["messages"], row["bytes"] / 4) for row in rows} for rows in tally(profile, "mpi_matrix")]
    assert matrix == [{1: (12, ring + 5), 2: (2, 20)}, {2: (12, ring + 1 + 5), 0: (2, 20)},
                      {0: (11, ring + 2), 1: (3, 20 + 13)}]
    for rank, rows in enumerate(tally(profile, "mpi_message_sizes")):
        assert {row["at_least"]: (row["messages"], row["bytes"]) for row in rows if row["call"] == "MPI_Ssend"} == {
            4: (1, 4), 8: (2, 20), 16: (2, 36)}
    for rank, rows in enumerate(tally(profile, "mpi_call_sites")):
        sites = [row for row in rows if row["call"] == "MPI_Ssend"]
        assert {(row["site"]["file"].split("/")[-1], row["site"]["line"], row["visits"]) for row in sites} == {
            (source, source_line(source, rf"MPI_Ssend\(out, {count},"), 1) for count in range(1, 6)}
        assert sum(row["seconds"] for row in sites) == pytest.approx(profile.by_region("time", rank)["MPI_Ssend"], 1e-3)


def assert_windows_and_files(trace):
    def of_rank_1(*prefixes):
        return [event for event in trace.events[1, 0] if type(event).__name__.startswith(prefixes)]

    assert " ".join(type(event).__name__[3:] for event in of_rank_1("Rma")) == (
        "CollectiveBegin WinCreate CollectiveEnd CollectiveBegin CollectiveEnd "
        "Put CollectiveBegin OpCompleteNonBlocking OpCompleteRemote CollectiveEnd "
        "Atomic CollectiveBegin OpCompleteNonBlocking OpCompleteRemote CollectiveEnd "
        "RequestLock Get OpCompleteNonBlocking Atomic OpCompleteNonBlocking OpCompleteRemote ReleaseLock "
        "CollectiveBegin WinDestroy CollectiveEnd")
    assert [(event.remote, event.bytes) for event in of_rank_1("RmaPut", "RmaGet")] == [(2, 16), (2, 12)]
    assert len({event.win._ref for event in trace.of_type(events.RmaWinCreate)}) == 1

    assert " ".join(type(event).__name__[2:] for event in of_rank_1("Io")) == (
        "CreateHandle OperationBegin OperationComplete Seek OperationBegin OperationComplete "
        "OperationBegin OperationIssued OperationComplete DeleteFile DestroyHandle")
    flag = enums.IoOperationFlag
    assert [(event.mode, event.operation_flags, event.bytes_request, list((event.attributes or {}).values()))
            for event in of_rank_1("IoOperationBegin")] == [
        (enums.IoOperationMode.WRITE, flag.COLLECTIVE, 40, [40]), (enums.IoOperationMode.READ, flag.NONE, 16, []),
        (enums.IoOperationMode.READ, flag.NON_BLOCKING, 24, [40])]
    assert {(event.handle._ref, event.handle.file.name) for event in trace.of_type(events.IoCreateHandle)} == {
        (0, "traffic.data")}


@pytest.mark.parametrize("binding", BINDINGS)
def test_known_traffic(work, mpi, binding):
    if binding == "c":
        program = build(work, mpi, "traffic")
    else:
        program = work.build(work.mpi(mpi).fortran, "mpi/traffic.F90", *BINDINGS[binding])
    profile = work.measure(*work.launcher(mpi, 3), program, env=TRACED)
    assert "[instr]" not in profile.process.stderr
    assert measured_profile(profile) == expected_profile()
    assert_tallies(profile, "traffic.c" if binding == "c" else "traffic.F90")
    trace = sound_trace(profile)
    assert collections.Counter(rank for rank, _ in with_ranks(trace, events.MpiRequestCancelled)) == {0: 1, 1: 1, 2: 1}
    assert_windows_and_files(trace)
