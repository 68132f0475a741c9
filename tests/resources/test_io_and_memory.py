"""--io and --memory, on programs whose bytes are known."""
import pathlib
import signal

import pytest
from otf2 import events

from harness.survivor import EXPERIMENT, recovered, run_record
from harness.trace import Trace

RAW = 'raw "é".dat'
BOTH = ("--io", "--memory")
TRACING = {"INSTR_ENABLE_TRACING": "true"}


@pytest.fixture(scope="module")
def files_program(new_workspace):
    work = new_workspace()
    return work / work.build("gcc", "resources/files.c", "-pthread", "-D_FORTIFY_SOURCE=2", options=["--io"])


@pytest.fixture(scope="module")
def heap_program(new_workspace):
    work = new_workspace()
    return work / work.build("gcc", "resources/heap.c", "-pthread", options=["--memory"])


def files(work, rank=0):
    return {pathlib.Path(file["name"]).name: file for file in run_record(work)["processes"][rank]["files"]}


def traffic(work, rank=0):
    return {name: (file["opens"]["count"], file["reads"]["bytes"], file["writes"]["bytes"])
            for name, file in files(work, rank).items()}


def by_caller(profile, metric):
    sums = {}
    for path in profile.paths[1:]:
        if path.total(metric):
            sums[path.parent.region.name] = sums.get(path.parent.region.name, 0) + path.total(metric)
    return sums


TRAFFIC = {RAW: (2, 45057, 45087), "text": (2, 827, 827), "log": (1, 0, 9000), "<stdout>": (0, 0, 7)}


def test_posix_and_stdio_by_path_by_file_and_in_the_trace(work, files_program):
    profile = work.measure(files_program, env=TRACING)
    assert (profile.process.stdout, profile.process.stderr) == ("done 1\n", "")
    assert by_caller(profile, "io_bytes_written") == {"posix_out": 45087, "stdio_out": 827, "append": 9000, "main": 7}
    assert by_caller(profile, "io_bytes_read") == {"posix_in": 45057, "stdio_in": 827}
    assert profile.by_path()["main/posix_out/write"] == 10 and profile.region("write").paradigm == "io"
    assert traffic(work) == TRAFFIC and (work / "text").stat().st_size == 827
    raw = files(work)[RAW]
    assert raw["name"] == str((work / RAW).resolve())
    assert (raw["reads"]["count"], raw["writes"]["count"], raw["others"]["count"]) == (2, 13, 3)
    assert {size["up_to"]: size["count"] for size in raw["writes"]["sizes"]} == {1: 1, 32: 1, 4096: 10, 8192: 1}
    assert files(work)["log"]["writes"]["seconds"] == pytest.approx(profile.path("THREADS/append/write").total("time"))
    trace = Trace(profile.directory)
    trace.assert_agrees_with(profile)
    done = [event for event in trace.of_type(events.IoOperationComplete) if event.handle.name.endswith("/text")]
    assert sum(event.bytes_result for event in done) == 2 * 827
    assert {event.handle.io_paradigm.identification for event in done} == {"POSIX"}


def test_a_killed_job_keeps_its_files_and_very_many_are_summed(work, files_program):
    work.run(files_program, 4200, env=EXPERIMENT, status=-signal.SIGTERM)
    recovered(work)
    found = traffic(work)
    assert {name: found[name] for name in TRAFFIC} == TRAFFIC and len(found) <= 4097
    assert found["<other files>"][2] + sum(name.startswith("many-") for name in found) == 4200


ALLOCATED = {"take": 5001000, "resize": 400, "align": 1178, "texts": 13, "produce": 4 * 20000 * 24}
LEAKED = {"take": 1000, "resize": 300, "align": 50, "texts": 5, "produce": 4 * 24}


def test_allocations_and_leaks_across_threads(work, heap_program):
    profile = work.measure(heap_program, "word")
    assert profile.by_region("allocation_size") == ALLOCATED and profile.by_region("bytes_leaked") == LEAKED
    assert profile.by_region("deallocation_size") == {"give": 5000000, "resize": 100, "align": 1128, "texts": 8,
                                                      "consume": 4 * 19999 * 24}
    peaks = {path.region.name: max(path.values.get("maximum_heap_memory_allocated", [0])) for path in profile.paths}
    assert (peaks["take"], peaks["align"], peaks["produce"]) == (5001000, 2300, 1355 + ALLOCATED["produce"])
    assert run_record(work)["processes"][0]["heap"] == {"allocations": 80009, "deallocations": 80001,
                                                        "bytes_in_use": 1451, "peak_bytes": 5001000}


def test_a_killed_job_shows_what_it_held(work, heap_program):
    work.run(heap_program, "word", "die", env=EXPERIMENT, status=-signal.SIGTERM)
    assert recovered(work).by_region("bytes_leaked") == LEAKED


def test_more_blocks_than_memory_to_follow_them(work, heap_program):
    profile = work.measure(heap_program, "word", env={"INSTR_TOTAL_MEMORY": "1M"})
    assert "INSTR_TOTAL_MEMORY" in profile.process.stderr and profile.by_region("bytes_leaked")["take"] == 1000


def test_fortran(work):
    profile = work.measure(work.build("gfortran", "resources/both.f90", "-O0", options=BOTH))
    assert traffic(work) == {"stream.dat": (2, 400000, 400000), "table.txt": (1, 0, 30)}

    def of(metric, word):
        return sum(value for name, value in profile.by_path(metric).items() if word in name)
    assert (of("io_bytes_written", "store"), of("io_bytes_read", "load")) == (400000, 400000)
    assert (of("allocation_size", "grow"), of("deallocation_size", "shrink")) == (8000, 8000)
    assert of("bytes_leaked", "shrink") == of("bytes_leaked", "") == 80


def test_cxx_with_openmp(work):
    profile = work.measure(work.build("g++", "resources/both.cpp", "-fopenmp", "-std=c++17", options=BOTH))
    assert traffic(work) == {"out.txt": (2, 16, 16)}
    assert profile.by_region("allocation_size")["objects()"] == 400 + 512 + 8000
    assert profile.by_region("bytes_leaked") == {"objects()": 512, "member()": 210}
    assert not profile.root.total("bytes_leaked")


@pytest.mark.parametrize("mpi, env", [("openmpi", TRACING), ("mpich", {"INSTR_MPI_ENABLE_GROUPS": "none"})])
def test_what_mpi_does_inside_is_not_counted(work, mpi, env):
    program = work.build(work.mpi(mpi).cc, "resources/parallel_files.c", options=BOTH)
    profile = work.measure(*work.launcher(mpi, 2), program, env=env)
    assert [traffic(work, rank) for rank in (0, 1)] == [{"own-0": (1, 0, 100)}, {"own-1": (1, 0, 200)}]
    assert profile.by_region("allocation_size") == profile.by_region("bytes_leaked") == {"main": 600}
    assert len(profile.locations) == 2
    if env is TRACING:
        assert profile.by_region("io_bytes_written") == {"fwrite": 300, "MPI_File_write_at_all": 2000}
        done = Trace(profile.directory).of_type(events.IoOperationComplete)
        assert sorted(event.handle.io_paradigm.identification for event in done) == 2 * ["MPI-IO"] + 2 * ["POSIX"]


def test_preloaded_into_a_plain_program(work):
    work.copy("resources/both.f90")
    work.run("gfortran", "both.f90", "-o", "plain")
    profile = work.measure("instr-run", *BOTH, "./plain")
    assert traffic(work) == {"stream.dat": (2, 400000, 400000), "table.txt": (1, 0, 30)}
    assert sum(path.total("bytes_leaked") for path in profile.paths) == 80
