"""Causes, the critical path and predictions, on written traces."""
import pytest
from pytest import approx

from analysing import Analysis
from harness.made_trace import BARRIER, write_trace


def test_the_sentence(work):
    with write_trace(work, 4) as trace:
        for rank in range(4):
            for start in (0, 1000):
                trace[rank].work(start + 200).work(start + (1000 if rank == 3 else 400), "assemble")
                trace[rank].collective("Allreduce", start + 1000)
    summary = work.run("instr-analyze", "experiment").stdout
    assert ("1. rank 3 spends 1.20 s longer in `assemble` (grid.c:88); "
            "that costs the others 3.60 s in `MPI_Allreduce`\n") in summary
    assert "  2. " not in summary


def test_blame_passes_along_a_chain(work):
    with write_trace(work, 4) as trace:
        trace[0].work(10).work(110, "slow").send(1, 110)
        for rank in (1, 2):
            trace[rank].work(10).recv(rank - 1, 110).send(rank + 1, 110)
        trace[3].work(10).recv(2, 110).work(120, "last")
    analysis = Analysis(work)
    (cause,) = analysis["causes"]
    assert (analysis.name(cause), cause["rank"]) == ("slow", 0)
    assert [cause[key] for key in ("delay", "direct_cost", "indirect_cost")] == approx([0.1, 0.1, 0.2])
    assert analysis.values("critical_path") == approx({("work", 0): 10, ("slow", 0): 100, ("last", 3): 10})
    assert analysis.values("critical_path_imbalance") == approx({("slow", 0): 75, ("last", 3): 7.5})
    assert analysis["critical_path"]["segments"] == [{"rank": 0, "thread": 0, "start": 0, "end": 0.11},
                                                     {"rank": 3, "thread": 0, "start": 0.11, "end": 0.12}]


def test_a_wait_is_shared_in_proportion(work):
    """Rank 1 is late by its own wait of 20, and by 30 and 10 in two functions; a third is faster than on rank 2."""
    with write_trace(work, 3) as trace:
        trace[0].work(20, "first").send(1, 20)
        trace[1].recv(0, 20).work(60, "a").work(80, "b").send(2, 80)
        trace[2].work(10, "a").work(20, "b").work(50, "c").recv(1, 80)
    analysis = Analysis(work)
    assert analysis.values("delay_cost_direct") == approx({("first", 0): 20, ("a", 1): 15, ("b", 1): 5})
    assert analysis.values("delay_cost_indirect") == approx({("first", 0): 10})


def test_only_the_time_since_the_last_synchronisation_is_to_blame(work):
    with write_trace(work) as trace:
        trace[0].work(100, "before").collective("Barrier", 100).work(130, "after").send(1, 130)
        trace[1].work(100, "other").collective("Barrier", 100).recv(0, 130)
    assert Analysis(work).values("delay_cost_direct") == approx({("after", 0): 30})


def test_a_delay_long_before_the_wait_is_still_found(work):
    with write_trace(work, 3) as trace:
        trace[0].work(500, "slow")
        for time in range(501, 1200):
            trace[0].work(time).send(1, time)
            trace[1].at(time).recv(0, time)
        trace[0].send(2, 1199)
        trace[2].work(699).recv(0, 1199)
    assert Analysis(work).values("delay_cost_direct") == approx({("slow", 0): 500})


def take_turns(trace, rounds):
    """Each round one rank needs 30 and the other 10."""
    for number in range(rounds):
        for rank in range(2):
            trace[rank].work(40 * number + 5, "other").work(40 * number + (35 if rank == number % 2 else 15), "solve")
            trace[rank].collective("Allreduce", 40 * number + 40)


def test_an_imbalance_that_moves(work):
    with write_trace(work) as trace:
        take_turns(trace, 4)
    analysis = Analysis(work, "--balance", "solve", "--speed-up", "other=5")
    assert analysis.values("critical_path_imbalance") == approx({("solve", 0): 20, ("solve", 1): 20})
    assert [analysis.prediction(scenario) for scenario in ("instant_network", "balance", "speed_up", "together")] == \
        approx([140, 120, 144, 104])
    assert analysis["efficiency"] == approx({"run_time": 0.16, "ideal_time": 0.14, "load_balance": 1,
                                             "communication": 100 / 160, "serialisation": 100 / 140,
                                             "transfer": 140 / 160})


def test_balance_where_the_visits_differ(work):
    with write_trace(work) as trace:
        trace[0].work(30, "solve").isend(1, 1).work(90, "solve").collective("Barrier", 90)
        trace[1].work(30, "solve").recv(0, 30).collective("Barrier", 90)
    assert Analysis(work, "--balance", "solve").prediction("balance") == approx(60)


def test_speeding_up_one_rank_only_helps_until_another_is_last(work):
    with write_trace(work) as trace:
        trace[0].enter("solve(int)").work(100, "kernel").leave("solve(int)").collective("Barrier", 101)
        trace[1].work(70).collective("Barrier", 101)
    assert Analysis(work, "--speed-up", "solve=10").prediction("speed_up") == approx(71)


def test_balance_among_threads(work):
    with write_trace(work, 1, 2) as trace:
        team = trace.team(0, 1)
        trace[0].work(10)
        for number, end in enumerate([30, 110]):
            trace[0, number].at(10).begin_team(team, not number).work(end, "solve").call(BARRIER, 110)
            trace[0, number].end_team(team, not number)
    analysis = Analysis(work, "--balance", "solve", "--speed-up", "work=2")
    assert [analysis.prediction(scenario) for scenario in ("balance", "speed_up")] == approx([70, 105])


@pytest.mark.parametrize("latency, bandwidth", [("3ms", "1MB/s"), ("0.003", "8 Mbit/s")])
def test_a_given_network(work, latency, bandwidth):
    with write_trace(work) as trace:
        trace[0].work(10).send(1, 11, size=2000).recv(1, 100, size=4000)
        trace[1].recv(0, 40, size=2000).work(60).send(0, 61, size=4000)
    analysis = Analysis(work, "--latency", latency, "--bandwidth", bandwidth)
    assert analysis.prediction("instant_network") == approx(30)
    assert analysis.prediction("network") == approx(10 + (3 + 2) + 20 + (3 + 4))


def test_a_change_that_gains_nothing(work):
    with write_trace(work) as trace:
        trace[0].work(10, "short").collective("Barrier", 50)
        trace[1].work(50, "long").collective("Barrier", 50)
    assert "as fast the run would take 50.0 ms: a gain of 0 s (0%)" in \
        work.run("instr-analyze", "--speed-up", "short=2", "experiment").stdout
