"""Threads that the program, the C++ library or another library starts."""
import pytest
from otf2 import events

from harness.trace import Trace
from harness.workspace import PROGRAMS
from thread_checks import TRACING, assert_locks_take_turns, team_sizes, without_lines


@pytest.fixture(scope="module")
def program(new_workspace, built):
    work = new_workspace()
    work.run("gcc", "-O2", "-shared", "-fPIC", "-pthread", PROGRAMS / "threads/thread_library.c", "-o", "library.so")
    return built("gcc", "pthreads.c", "-pthread", work / "library.so")


def sequences(trace, kind):
    return sorted(event.sequence_count for event in trace.of_type(kind))


def assert_lives_are_linked(trace, count):
    for kind in (events.ThreadCreate, events.ThreadBegin, events.ThreadEnd, events.ThreadWait):
        assert sequences(trace, kind) == list(range(1, count + 1)), kind


def test_create_join_mutex_and_condition(work, program):
    profile = work.measure(program, "waits", env=TRACING)
    assert (profile.process.stdout, profile.process.stderr) == ("303\n", "")
    assert [location.name for location in profile.locations[1:]] == [f"Pthread thread {i}" for i in range(1, 5)]
    assert profile.path("THREADS/counter/count/pthread_mutex_lock").values["visits"] == (0, 100, 100, 100, 0)
    visits = profile.by_path()
    expected = {"pthread_create": 4, "pthread_join": 4, "pthread_mutex_lock": 1, "pthread_mutex_trylock": 1,
                "pthread_cond_signal": 1, "pthread_mutex_unlock": 1}
    assert {name: visits[f"main/waits/{name}"] for name in expected} == expected
    assert profile.by_path("time")["THREADS/waiter/pthread_cond_wait"] >= 0.1
    assert profile.region("pthread_create")[2:] == ("PTHREAD", -1, "pthread", "thread create")

    trace = Trace(profile.directory)
    trace.assert_agrees_with(profile)
    assert_lives_are_linked(trace, 4)
    assert len(trace.of_type(events.ThreadCreate)[0].thread_contingent.group.members) == 5
    assert assert_locks_take_turns(trace) == [302 + visits["THREADS/waiter/pthread_cond_wait"]]


def test_every_way_for_a_thread_to_end(work, program):
    profile = work.measure(program, "endings", env=TRACING)
    assert (profile.process.stdout, profile.process.stderr) == ("2\n", "")
    visits = profile.by_path()
    for path in ("leaver", "destructor/count", "c11_thread", "waiter/pthread_cond_wait", "sleeper"):
        assert visits[f"THREADS/{path}"] == 1
    trace = Trace(profile.directory)
    trace.assert_agrees_with(profile)
    assert sequences(trace, events.ThreadWait) == [1, 2, 3]
    for thread in range(1, 5):
        assert isinstance(trace.events[0, thread][0], events.ThreadBegin)
        assert isinstance(trace.events[0, thread][-1], events.ThreadEnd)


def test_thousands_of_short_lives_share_a_few_locations(work, program):
    profile = work.measure(program, "many", env=TRACING)
    assert profile.by_path()["THREADS/counter/count"] == 4000
    assert len(profile.locations) <= 1 + 64 + 8
    trace = Trace(profile.directory)
    trace.assert_agrees_with(profile)
    assert_lives_are_linked(trace, 4000)


def test_a_library_s_thread_is_seen_when_it_calls_the_program(work, program):
    assert work.measure(program, "library").by_path() == {
        "main": 1, "main/library": 1,
        "THREADS/count": 1, "THREADS/count/pthread_mutex_lock": 1, "THREADS/count/pthread_mutex_unlock": 1}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_std_thread_with_openmp(work, built, compiler):
    profile = work.measure(built(compiler, "std_thread.cpp", "-fopenmp"), env=TRACING)
    assert profile.process.stdout == "2\n"
    assert [location.name for location in profile.locations] == ["Master thread", "Pthread thread 1", "OMP thread 2"]
    (added,) = (path for path in profile.paths if path.region.name == "add()")
    (name,) = without_lines({added.name: 1})
    assert name.startswith("THREADS/") and name.endswith("worker()/parallel/add()")
    assert added.values["visits"] == (0, 1, 1)
    regions = profile.by_region()
    assert (regions["pthread_create"], regions["pthread_join"], regions["pthread_cond_signal"]) == (1, 1, 1)
    assert regions["pthread_cond_wait"] >= 1
    trace = Trace(profile.directory)
    assert_lives_are_linked(trace, 1)
    assert_locks_take_turns(trace)
    assert team_sizes(trace) == [2]
