"""Every death leaves a profile, and looks from outside as it does without us."""
import os
import re
import signal

import pytest

from harness.survivor import EXPERIMENT, TRACED, manifest_status, recovered, run_record, scored_visits
from harness.trace import Trace

SIGNALS = [(int(number), number.name) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGXCPU, signal.SIGUSR1)]


def wait_status(work, program, *arguments, env=None):
    """With the bit that says whether the kernel dumped core."""
    script = 'ulimit -c "$(ulimit -Hc)"; ulimit -s 1024; ulimit -Sn 200; exec env --default-signal "$@"'
    with work.start("bash", "-c", script, "bash", program, *arguments, env=env) as process:
        return os.waitpid(process.pid, 0)[1]


@pytest.mark.parametrize("how, cause", [
    ("abort", "SIGABRT"), ("fault", "SIGSEGV"), ("overflow", "SIGSEGV"), ("thread-overflow", "SIGSEGV"),
    ("divide", "SIGFPE"), ("_exit", "_exit"), ("quick_exit", "quick_exit"), ("exec", "exec"),
    ("leak-fault", "SIGSEGV"), *SIGNALS,
])
def test_one_process(work, built, how, cause):
    plain = wait_status(work, built("gcc", "dies.c", plain=True), how)
    assert wait_status(work, built("gcc", "dies.c"), how, env=TRACED | {"INSTR_SNAPSHOTS": "false"}) == plain != 0
    assert manifest_status(work) == f"partial ({cause})"
    assert scored_visits(work).items() >= {"step": 1000, "solve": 1, "die": 1, "main": 1}.items()
    assert f"# Status: partial ({cause})" in work.run("instr-score", "experiment").stdout
    assert re.search(r"\n    die  \(dies.c:\d+\)\n    main", work.run("instr-score", "--where", "experiment").stdout)
    profile = recovered(work)
    assert (profile.by_path()["main/solve/step"], manifest_status(work)) == (1000, f"partial ({cause})")
    Trace(profile.directory).assert_agrees_with(profile)


def test_exit_from_a_function_is_a_clean_end(work, built):
    profile = work.measure(built("gcc", "dies.c"), "exit", status=3)
    assert (profile.by_path()["main/die"], manifest_status(work)) == (1, "complete")


@pytest.mark.parametrize("how, outcome", [("leak-exit", "complete"), ("daemon", "partial (daemon)")])
def test_exit_without_descriptors_and_daemon(work, built, how, outcome):
    wait_status(work, built("gcc", "dies.c"), how, env=EXPERIMENT | {"INSTR_SNAPSHOTS": "false"})
    assert (manifest_status(work), scored_visits(work)["step"]) == (outcome, 1000)


@pytest.mark.parametrize("how, status, outcome", [
    ("one-exits", 3, "complete"), ("all-exit", 3, "complete|partial .exit."),
    ("all-fault", -signal.SIGSEGV, "partial .SIGSEGV."),
])
def test_threads_with_small_stacks_that_end_together(work, built, how, status, outcome):
    work.run(built("gcc", "together.c"), how, env=EXPERIMENT | {"INSTR_SNAPSHOTS": "false"}, status=status)
    assert re.fullmatch(outcome, manifest_status(work))
    assert scored_visits(work)["step"] == 4000


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_finalize_in_the_destructor_of_a_plain_library(work, mpi):
    work.copy("survival/finalizes.c")
    work.run(work.mpi(mpi).cc, "-DLIBRARY", "-shared", "-fPIC", "finalizes.c", "-o", "libends.so")
    program = work.build(work.mpi(mpi).cc, "survival/finalizes.c", work / "libends.so")
    work.run(*work.launcher(mpi, 2), program, env=EXPERIMENT)
    assert (manifest_status(work), scored_visits(work)["MPI_Finalize"]) == ("complete", 2)


def test_sigkill_leaves_the_last_snapshot(work, built):
    work.run(built("gcc", "dies.c"), int(signal.SIGKILL), env=TRACED, status=-signal.SIGKILL)
    (work / "experiment/snapshots/0.snapshot.new").write_bytes(b"instr snapshot\n\x01\x03 cut off in the middle")
    assert scored_visits(work)["step"] == 1000
    assert "# Status: partial (killed)" in work.run("instr-score", "experiment").stdout
    profile = recovered(work)
    assert manifest_status(work) == "partial (killed)"
    Trace(profile.directory).assert_agrees_with(profile)


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
@pytest.mark.parametrize("how, ranks, cause", [
    ("MPI_Abort", (1,), "MPI_Abort on rank 1"), ("fault", (1,), "SIGSEGV on rank 1"),
    ("overflow", (0,), "SIGSEGV on rank 0"), ("abort", (), "SIGABRT on rank"),
    ("exit", (1,), "exit without MPI_Finalize on rank 1"), ("_exit", (0,), "_exit on rank 0"),
    ("return", (), "exit without MPI_Finalize on rank"), (int(signal.SIGTERM), (1,), "SIGTERM on rank 1"),
])
def test_ranks(work, built, mpi, how, ranks, cause):
    program = built(work.mpi(mpi).cc, "dies.c", "-DWITH_MPI")
    work.run(*work.launcher(mpi, 2), program, how, *ranks, env=TRACED, status=None)
    assert manifest_status(work).startswith(f"partial ({cause}")
    assert scored_visits(work)["step"] == 2000
    assert re.search(r"^#   ranks? 0.*; data end after", work.run("instr-score", "experiment").stdout, re.MULTILINE)
    profile = recovered(work)
    assert [profile.by_path(rank=rank)["main/solve/step"] for rank in (0, 1)] == [1000, 1000]
    assert run_record(work)["status"].startswith(f"partial ({cause}")
    assert Trace(profile.directory).visits["step"] == 2000


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_fortran_stop(work, built, mpi):
    work.run(*work.launcher(mpi, 2), built(work.mpi(mpi).fortran, "stops.f90"), env=EXPERIMENT, status=None)
    assert manifest_status(work).startswith("partial (exit without MPI_Finalize")
    assert scored_visits(work)["step"] == 2000


@pytest.mark.parametrize("how, status", [("return", "complete"), ("fault", "partial (SIGSEGV on rank 1)")])
def test_a_rank_that_goes_on_after_finalize(work, built, how, status):
    program = built(work.mpi("mpich").cc, "dies.c", "-DWITH_MPI")
    work.run(*work.launcher("mpich", 3), program, how, 1, "late", env=TRACED, status=None)
    assert (scored_visits(work)["step"], manifest_status(work)) == (4000, status)
    profile = recovered(work)
    assert [profile.by_path(rank=rank)["main/solve/step"] for rank in (0, 1, 2)] == [1000, 2000, 1000]
    assert (run_record(work)["status"], Trace(profile.directory).visits["step"]) == (status, 3000)


def test_the_programs_own_handlers_work_as_without_us(work, built):
    expected = work.run(built("gcc", "handlers.c", plain=True)).stdout
    profile = work.measure(built("gcc", "handlers.c"))
    assert (profile.process.stdout, profile.process.stderr, manifest_status(work)) == (expected, "", "complete")
    visits = profile.by_path()
    assert [visits[path] for path in ("main/count", "main/probe", "main/probe/recover", "main/after")] == [3, 3, 3, 1]


def test_exit_from_a_handler_is_an_early_end(work, built):
    work.run(built("gcc", "handlers.c"), int(signal.SIGQUIT), env=EXPERIMENT, status=signal.SIGQUIT)
    assert (manifest_status(work), scored_visits(work)["leave"]) == ("partial (SIGQUIT)", 1)


def test_the_fortran_runtimes_backtrace_is_unchanged(work, built):
    def backtrace(program):
        text = work.run(program, env=EXPERIMENT, status=-signal.SIGSEGV).stderr
        return re.sub(r"0x[0-9a-f]+|/\S*/|:[67]$", "", text, flags=re.MULTILINE)
    expected = backtrace(built("gfortran", "faults.f90", "-O0", plain=True))
    assert "in fault_" in expected and backtrace(built("gfortran", "faults.f90", "-O0")) == expected
    assert (manifest_status(work), scored_visits(work)["fault"]) == ("partial (SIGSEGV)", 1)


def test_open_mpis_backtrace_still_appears(work, built):
    program = built(work.mpi("openmpi").cc, "dies.c", "-DWITH_MPI")
    process = work.run(*work.launcher("openmpi", 1), program, "fault", env=EXPERIMENT, status=128 + signal.SIGSEGV)
    assert "Failing at address: (nil)" in process.stderr and "libinstr" not in process.stderr
