"""MPI's wait states, on traces whose time stamps give each an exact value."""
import pytest
from otf2 import CollectiveOp, RmaSyncLevel

from analysing import Analysis
from harness.made_trace import NO_ROOT, ROOT_SELF, ROOT_THIS_GROUP, write_trace


def test_late_sender(work):
    with write_trace(work) as trace:
        trace[0].work(50).send(1, 51).work(60).send(1, 61)
        trace[1].work(10).recv(0, 55).work(70).recv(0, 75)
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Recv", 1): 40})
    assert analysis["counts"]["messages"] == 2 and analysis["notes"] == []
    (wait,) = analysis["waits"]
    assert (wait["rank"], wait["start"], wait["end"], wait["cause"]["rank"]) == (1, 0.01, 0.05, 0)


def test_wrong_order(work):
    with write_trace(work, 3) as trace:
        trace[0].work(50).send(2, 51).work(90).send(2, 91)
        trace[1].work(20).send(2, 21)
        trace[2].work(10).recv(0, 52).recv(1, 53).recv(0, 92)
    Analysis(work).assert_waits(mpi_latesender={("MPI_Recv", 2): 40 + 37}, mpi_latesender_wo={("MPI_Recv", 2): 40})


def test_late_receiver(work):
    with write_trace(work) as trace:
        trace[0].work(10).send(1, 42, "MPI_Ssend").send(1, 43).isend(1, 7).work(60).wait(95, ("mpi_isend_complete", 7))
        trace[0].send(1, 120, "MPI_Bsend")
        trace[1].work(40).recv(0, 42).work(50).recv(0, 51).work(80).irecv(1).work(90).wait(96, trace[1].received(0, 1))
        trace[1].work(110).recv(0, 121)
    Analysis(work).assert_waits(mpi_latereceiver={("MPI_Ssend", 0): 30, ("MPI_Wait", 0): 20})


def test_waitall_counts_its_longest_wait_and_a_test_none(work):
    with write_trace(work, 3) as trace:
        trace[0].work(30).send(2, 31).work(100).send(2, 101)
        trace[1].work(70).send(2, 71)
        last = trace[2].irecv(1).irecv(2).irecv(3).work(10)
        last.wait(75, last.received(0, 1), last.received(1, 2), name="MPI_Waitall")
        last.wait(102, last.received(0, 3), name="MPI_Test")
    Analysis(work).assert_waits(mpi_latesender={("MPI_Waitall", 2): 60})


def test_a_call_that_waits_for_a_sender_and_then_for_a_receiver(work):
    with write_trace(work, 3) as trace:
        first = trace[0].irecv(1).isend(2, 2).work(10)
        first.wait(55, first.received(1, 1), ("mpi_isend_complete", 2), name="MPI_Waitall")
        trace[1].work(30).send(0, 31)
        trace[2].work(50).recv(0, 55)
    Analysis(work).assert_waits(mpi_latesender={("MPI_Waitall", 0): 20}, mpi_latereceiver={("MPI_Waitall", 0): 20})


def test_receives_match_in_the_order_of_posting(work):
    """The second request, completed first, has the second message, whatever wildcards they were posted with."""
    with write_trace(work) as trace:
        trace[0].work(20).send(1, 21).work(60).send(1, 61)
        receiver = trace[1].irecv(1).irecv(2).work(10)
        receiver.wait(62, receiver.received(0, 2)).wait(63, receiver.received(0, 1), name="MPI_Waitany")
    Analysis(work).assert_waits(mpi_latesender={("MPI_Wait", 1): 50}, mpi_latesender_wo={("MPI_Wait", 1): 50})


def test_persistent_and_cancelled_requests(work):
    with write_trace(work) as trace:
        trace[0].isend(1, 9).wait(1, ("mpi_request_cancelled", 9))
        trace[1].work(2).irecv(9).wait(3, ("mpi_request_cancelled", 9))
        for start in (100, 200, 300):
            trace[0].work(start + 25).isend(1, 5, "MPI_Start").wait(start + 26, ("mpi_isend_complete", 5))
            trace[1].work(start).irecv(5, "MPI_Start").wait(start + 27, trace[1].received(0, 5))
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Wait", 1): 75})
    assert analysis["notes"] == []


def test_a_request_that_stays_open_for_long(work):
    with write_trace(work) as trace:
        trace[1].irecv(1)
        for time in range(1, 4500):
            trace[0].send(1, time)
            trace[1].at(time).recv(0, time)
        trace[0].work(5000).send(1, 5001, tag=1)
        trace[1].work(4900).wait(5002, trace[1].received(0, 1, tag=1))
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Wait", 1): 100})
    assert analysis["notes"] == []


def test_tags_and_communicators_keep_messages_apart(work):
    with write_trace(work, 3) as trace:
        reversed_pair = trace.comm(2, 0)
        trace[0].work(10).send(2, 11).send(0, 12, comm=reversed_pair, tag=1).work(50).send(0, 51, comm=reversed_pair)
        trace[2].work(20).recv(1, 52, comm=reversed_pair).recv(0, 53).recv(1, 54, comm=reversed_pair, tag=1)
    Analysis(work).assert_waits(mpi_latesender={("MPI_Recv", 2): 30}, mpi_latesender_wo={("MPI_Recv", 2): 30})


def test_probe(work):
    with write_trace(work) as trace:
        trace[0].work(50).send(1, 51)
        trace[1].work(10).call("MPI_Probe", 52).recv(0, 53)
    Analysis(work).assert_waits(mpi_probe_wait={("MPI_Probe", 1): 40})


@pytest.mark.parametrize("operation, wait, completion", [("Barrier", "mpi_barrier_wait", "mpi_barrier_completion"),
                                                         ("Allreduce", "mpi_wait_nxn", "mpi_nxn_completion")])
def test_all_to_all(work, operation, wait, completion):
    with write_trace(work, 3) as trace:
        for rank, (enter, leave) in enumerate([(10, 52), (50, 55), (30, 60)]):
            trace[rank].work(enter).collective(operation, leave)
    name = f"MPI_{operation}"
    Analysis(work).assert_waits(**{wait: {(name, 0): 40, (name, 2): 20}, completion: {(name, 1): 3, (name, 2): 8}})
    lines = (work / "experiment/trace.stat").read_text().splitlines()
    assert lines[1].split() == [wait, "1", "0.0600000", "0.0600000", *["0.0600000000"] * 3]
    assert lines[2] == "- cnode 3 enter: 0.0100000000 exit: 0.0520000000 duration: 0.0600000000 rank: 0"


def test_ranks_that_send_nothing_are_not_waited_for(work):
    with write_trace(work, 3) as trace:
        trace[0].work(10).collective("Alltoallv", 31)
        trace[1].work(30).collective("Alltoallv", 31)
        trace[2].work(90).collective("Alltoallv", 90, sent=0)
    analysis = Analysis(work)
    analysis.assert_waits(mpi_wait_nxn={("MPI_Alltoallv", 0): 20})
    assert analysis["notes"] == []


def test_late_broadcast(work):
    with write_trace(work, 3) as trace:
        for rank, enter in enumerate([10, 40, 70]):
            trace[rank].work(enter).collective("Bcast", max(enter, 40) + 2, root=1)
    Analysis(work).assert_waits(mpi_latebroadcast={("MPI_Bcast", 0): 30})


def test_early_reduce_ends_with_the_first_sender(work):
    with write_trace(work, 3) as trace:
        trace[0].work(70).collective("Reduce", 71, root=2, received=0)
        trace[1].work(40).collective("Reduce", 41, root=2, received=0)
        trace[2].work(10).collective("Reduce", 72, root=2)
    Analysis(work).assert_waits(mpi_earlyreduce={("MPI_Reduce", 2): 30})


def test_early_scan(work):
    with write_trace(work, 4) as trace:
        for rank, (enter, leave) in enumerate([(20, 21), (10, 22), (60, 61), (15, 62)]):
            trace[rank].work(enter).collective("Scan", leave)
    Analysis(work).assert_waits(mpi_earlyscan={("MPI_Scan", 1): 10, ("MPI_Scan", 3): 45})


def test_non_blocking_collective(work):
    with write_trace(work) as trace:
        for rank, (start, wait) in enumerate([(5, 20), (50, 51)]):
            trace[rank].work(start).call("MPI_Iallreduce", start, [("non_blocking_collective_request", 3)]).work(wait)
            fields = CollectiveOp.ALLREDUCE, trace.world, NO_ROOT, 8, 8, 3
            trace[rank].wait(55, ("non_blocking_collective_complete", *fields))
    Analysis(work).assert_waits(mpi_wait_nxn={("MPI_Wait", 0): 30})


def test_sub_communicators(work):
    with write_trace(work, 4) as trace:
        halves = trace.comm(2, 0), trace.comm(3, 1)
        for rank, (enter, leave) in enumerate([(10, 30), (50, 90), (30, 30), (90, 90)]):
            trace[rank].work(enter).collective("Bcast", leave, root=0, comm=halves[rank % 2])
    Analysis(work).assert_waits(mpi_latebroadcast={("MPI_Bcast", 0): 20, ("MPI_Bcast", 1): 40})


def test_inter_communicator(work):
    with write_trace(work, 4) as trace:
        inter = trace.inter_comm([0, 1], [3, 2])
        trace[1].work(30).send(1, 31, comm=inter)
        trace[2].work(10).recv(1, 31, comm=inter)
        for rank, (enter, root) in enumerate([(150, ROOT_THIS_GROUP), (120, ROOT_SELF), (100, 1), (110, 1)]):
            trace[rank].work(enter).collective("Bcast", max(enter, 120), root=root, comm=inter)
        for rank, (enter, leave) in enumerate([(200, 220), (260, 260), (220, 260), (210, 260)]):
            trace[rank].work(enter).collective("Allreduce", leave, comm=inter)
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Recv", 2): 20},
                          mpi_latebroadcast={("MPI_Bcast", 2): 20, ("MPI_Bcast", 3): 10},
                          mpi_wait_nxn={("MPI_Allreduce", 0): 20, ("MPI_Allreduce", 2): 40, ("MPI_Allreduce", 3): 50})
    assert analysis["notes"] == []


def test_creation_fence_and_finalize(work):
    with write_trace(work) as trace:
        window = trace.define.rma_win("window", trace.world)
        fence = ("rma_collective_end", CollectiveOp.BARRIER, RmaSyncLevel.PROCESS, window, NO_ROOT, 0, 0)
        for rank in range(2):
            trace[rank].work(10 * rank).call("MPI_Init", 20).work(20 + 5 * rank).collective("Create_handle", 30)
            trace[rank].work(30 + 7 * rank).call("MPI_Win_fence", 40, last=[fence])
            trace[rank].work(40 + 9 * rank).call("MPI_Finalize", 50)
    Analysis(work).assert_waits(mpi_create_wait={("MPI_Create_handle", 0): 5},
                                mpi_finalize_wait={("MPI_Finalize", 0): 9},
                                mpi_rma_wait_at_fence={("MPI_Win_fence", 0): 7})


def test_threads_that_all_call_mpi(work):
    """Two threads send on one channel, and one thread completes what another has posted."""
    with write_trace(work, 2, 2) as trace:
        trace[0, 0].work(60).send(1, 61)
        trace[0, 1].work(30).send(1, 31).work(100).send(1, 101, tag=1)
        trace[1, 0].work(20).recv(0, 62).irecv(4)
        trace[1, 1].work(5).recv(0, 32).work(90).wait(102, trace[1, 1].received(0, 4, tag=1))
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Recv", 1, 1): 25, ("MPI_Recv", 1, 0): 40, ("MPI_Wait", 1, 1): 10})
    assert analysis["notes"] == []


def test_a_reduction_operator_stays_inside_its_call(work):
    with write_trace(work) as trace:
        trace[0].work(10).enter("MPI_Allreduce").at(51).work(52, "operator")
        trace[0].event("mpi_collective_end", CollectiveOp.ALLREDUCE, trace.world, NO_ROOT, 8, 8).leave("MPI_Allreduce")
        trace[1].work(50).collective("Allreduce", 52)
    Analysis(work).assert_waits(mpi_wait_nxn={("MPI_Allreduce", 0): 40})
