"""Memory and traces stay small however often a program polls, or makes and frees requests and communicators."""
import pytest
from otf2 import events

from harness.trace import Trace
from mpi_checks import TRACED, build


@pytest.fixture(scope="module")
def many(new_workspace, mpi):
    """Runs many.c, and gives its profile with the KiB that all repeats but the first have added."""
    work = new_workspace()
    program = build(work, mpi, "many")

    def run(*arguments, env=None):
        profile = work.measure(*work.launcher(mpi, 1), program, *arguments, directory=arguments[0], env=env)
        peaks = [int(line.split()[0]) for line in profile.process.stdout.splitlines()]
        return profile, peaks[-1] - peaks[0]
    return run


def test_failed_polls_are_all_counted_and_hardly_traced(many):
    profile, growth = many("polls", 10 ** 6, 10, env=TRACED)
    assert growth < 1024
    visits = profile.by_region()
    assert visits["MPI_Test"] == visits["MPI_Iprobe"] == 5 * 10 ** 6
    trace = Trace(profile.directory)
    assert trace.visits["MPI_Test"] + trace.visits["MPI_Iprobe"] == 10 * (8 + len(range(4, 20)))
    assert trace.bytes_received == {"MPI_Wait": 40}


def test_xreqtest_traces_every_test(many):
    profile, _ = many("polls", 200, 1, env=TRACED | {"INSTR_MPI_ENABLE_GROUPS": "default,xreqtest"})
    trace = Trace(profile.directory)
    (posted,) = trace.of_type(events.MpiIrecvRequest)
    assert [event.request_id for event in trace.of_type(events.MpiRequestTest)] == [posted.request_id] * 100


def test_open_requests(many):
    profile, growth = many("requests", 10 ** 5, 4, env=TRACED)
    assert growth < 4096
    assert profile.by_region("bytes_received") == {"MPI_Wait": 4 * 10 ** 5, "MPI_Waitall": 4 * 10 ** 5}


def test_communicators(many):
    profile, growth = many("communicators", 5000, 4)
    assert growth < 1024
    assert profile.by_region()["MPI_Comm_free"] == 20000
