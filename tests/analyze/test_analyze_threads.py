"""Threads' wait states, on traces whose time stamps give each an exact value."""
import pytest
from otf2 import Paradigm
from pytest import approx

from analysing import Analysis
from harness.made_trace import BARRIER, write_trace


def test_barriers_and_idle_threads_in_changing_teams(work):
    with write_trace(work, 1, 3) as trace:
        three, two = trace.team(0, 1, 2), trace.team(0, 1)
        trace[0].work(100, "setup").enter("solve")
        for number, (first, second) in enumerate([(110, 190), (150, 160), (130, 200)]):
            thread = trace[0, number].at(100).begin_team(three, not number).work(first).call("!$omp barrier", 150)
            thread.work(second).call(BARRIER, 200).end_team(three, not number)
        trace[0].leave("solve").enter("update")
        for number, end in enumerate([260, 225]):
            trace[0, number].begin_team(two, not number).work(end).call(BARRIER, 260).end_team(two, not number)
        trace[0].leave("update")
    analysis = Analysis(work)
    analysis.assert_waits(omp_ebarrier_wait={("!$omp barrier", 0, 0): 40, ("!$omp barrier", 0, 2): 20},
                          omp_ibarrier_wait={(BARRIER, 0, 0): 10, (BARRIER, 0, 1): 40 + 35})
    assert analysis.values("omp_idle_threads") == approx({("setup", 0, 1): 100, ("setup", 0, 2): 100,
                                                          ("update", 0, 2): 60})
    assert analysis.profile.path("main/update/!$omp parallel/work").values["time"] == approx((0.06, 0.025, 0))
    assert analysis["causes"][0]["text"] == ("thread 0 spends 0.10 s in `setup` (grid.c:88) outside parallel regions; "
                                             "that leaves threads idle for 0.20 s")
    assert analysis["critical_path"]["length"] == approx(0.26)


def test_nested_teams(work):
    with write_trace(work, 1, 3) as trace:
        outer, inner = trace.team(0, 1), trace.team(1, 2)
        trace[0].begin_team(outer, True).work(10).call(BARRIER, 80).end_team(outer, True)
        trace[0, 1].begin_team(outer).work(20).begin_team(inner, True).work(30).call(BARRIER, 80).end_team(inner, True)
        trace[0, 1].call(BARRIER, 80).end_team(outer)
        trace[0, 2].at(20).begin_team(inner).work(80, "slow").call(BARRIER, 80).end_team(inner)
    analysis = Analysis(work)
    analysis.assert_waits(omp_ibarrier_wait={(BARRIER, 0, 0): 70, (BARRIER, 0, 1): 50})
    assert analysis.values("omp_idle_threads") == approx({("main", 0, 2): 20})
    assert analysis.profile.path("main/!$omp parallel/!$omp parallel/slow").total("critical_path") == approx(0.06)


def test_tasks_in_a_barrier_are_not_waiting(work):
    with write_trace(work, 1, 2) as trace:
        team = trace.team(0, 1)
        trace[0].begin_team(team, True).work(30).event("thread_task_create", team, 0, 1).work(100)
        trace[0].call(BARRIER, 100).end_team(team, True)
        trace[0, 1].begin_team(team).work(10).enter(BARRIER).at(30).task(team, 1, 75, own_number=1)
        trace[0, 1].at(100).leave(BARRIER).end_team(team)
    analysis = Analysis(work)
    analysis.assert_waits(omp_ibarrier_wait={(BARRIER, 0, 1): 90 - 45})
    assert analysis.profile.path("TASKS/!$omp task").values["time"] == approx((0, 0.045))


def test_the_critical_path_runs_through_a_task(work):
    with write_trace(work, 1, 2) as trace:
        team = trace.team(0, 1)
        trace[0].begin_team(team, True).work(30, "prepare").event("thread_task_create", team, 0, 1).work(40)
        trace[0].call("!$omp taskwait", 90).work(100, "finish").call(BARRIER, 100).end_team(team, True)
        trace[0, 1].begin_team(team).enter(BARRIER).at(30).task(team, 1, 90, own_number=1)
        trace[0, 1].at(100).leave(BARRIER).end_team(team)
    analysis = Analysis(work)
    analysis.assert_waits(omp_ibarrier_wait={(BARRIER, 0, 1): 40}, omp_taskwait_wait={("!$omp taskwait", 0, 0): 50})
    assert analysis.values("critical_path") == approx({("prepare", 0, 0): 30, ("!$omp task", 0, 1): 60,
                                                       ("finish", 0, 0): 10})


@pytest.mark.parametrize("region, paradigm, metric", [
    ("!$omp critical", Paradigm.OPENMP, "omp_lock_contention_critical"),
    ("omp_set_lock", Paradigm.OPENMP, "omp_lock_contention_api"),
    ("pthread_mutex_lock", Paradigm.PTHREAD, "pthread_lock_contention_mutex_lock"),
    ("pthread_cond_wait", Paradigm.PTHREAD, "pthread_lock_contention_conditional")])
def test_lock_contention(work, region, paradigm, metric):
    with write_trace(work, 1, 3) as trace:
        for number, order, asks, gets, frees in [(1, 1, 5, 6, 40), (0, 2, 10, 42, 70), (2, 3, 20, 71, 80),
                                                 (1, 4, 90, 91, 95)]:
            thread = trace[0, number].work(asks).call(region, gets, last=[("thread_acquire_lock", paradigm, 1, order)])
            thread.work(frees, "locked").event("thread_release_lock", paradigm, 1, order)
    analysis = Analysis(work)
    analysis.assert_waits(**{metric: {(region, 0, 0): 30, (region, 0, 2): 50}})
    causes = [(analysis.name(cause), cause["thread"]) for cause in analysis["causes"]]
    assert causes[:2] == [("locked", 1), ("locked", 0)]


def test_a_release_that_is_recorded_late(work):
    with write_trace(work, 1, 2) as trace:
        lock = Paradigm.OPENMP, 1
        trace[0].event("thread_acquire_lock", *lock, 1).work(41).event("thread_release_lock", *lock, 1)
        trace[0, 1].work(10).call("omp_set_lock", 40, last=[("thread_acquire_lock", *lock, 2)]).work(50)
    analysis = Analysis(work)
    analysis.assert_waits(omp_lock_contention_api={("omp_set_lock", 0, 1): 30})
    assert analysis["notes"] == []


def test_threads_that_are_created_and_joined(work):
    with write_trace(work, 1, 2) as trace:
        thread = trace.define.comm("contingent", trace.group([trace[0]], Paradigm.OPENMP)), 1
        trace[0].work(10, "prepare").event("thread_create", *thread).work(20)
        trace[0].call("pthread_join", 70, last=[("thread_wait", *thread)])
        trace[0, 1].at(10).event("thread_begin", *thread).work(70, "helper").event("thread_end", *thread)
    analysis = Analysis(work)
    analysis.assert_waits(pthread_join_wait={("pthread_join", 0, 0): 50})
    assert analysis.values("critical_path") == approx({("prepare", 0, 0): 10, ("helper", 0, 1): 60})
    assert analysis.profile.path("THREADS/helper").total("visits") == 1


def test_workers_that_idle_while_their_rank_waits_are_charged_to_its_cause(work):
    with write_trace(work, 2, 3) as trace:
        team = trace.team(0, 1, 2, rank=1)
        for number in range(3):
            trace[1, number].begin_team(team, not number).work(10).call(BARRIER, 10).end_team(team, not number)
        trace[0].work(50, "assemble").send(1, 50)
        trace[1].recv(0, 50)
    (cause,) = Analysis(work)["causes"]
    assert (cause["rank"], cause["direct_cost"], cause["idle_cost"]) == (0, approx(0.04), approx(0.08))
