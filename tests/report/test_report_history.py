"""The history of a run, against the profile and the program's own clock."""
import os
import signal
import tarfile
import time

import pytest

from harness.made_history import SECONDS
from harness.made_profile import Call
from made_history_job import RANKS, SET_UP, TURN, write_turns
from reporting import ON_CPU, build, by, measure, program, report

KINDS = ("computation", "mpi", "openmp", "pthread", "io", "gpu_wait", "measurement", "blocked", "preempted", "idle")
WORK = ("computation", "blocked", "preempted")


@pytest.fixture(scope="module")
def steps(new_workspace):
    """The program with and without MPI, for `measure`."""
    work = new_workspace()
    return {"serial": build(work, "gcc", "steps.c", "-pthread", output="serial"),
            "io": build(work, "gcc", "steps.c", output="io", options=["--io", "--memory"]),
            "mpi": build(work, work.mpi("openmpi").cc, "steps.c", "-DWITH_MPI", output="mpi")}.get


def total(rows, *keys):
    return sum(row[key] for row in rows for key in keys)


def of_kind(summary, kind):
    return [finding for finding in summary["findings"] if finding["kind"] == kind]


def assert_adds_up(work, summary):
    """Gives the view."""
    history = report(work, "history", "experiment")
    intervals = history["intervals"]
    assert 4 <= len(intervals) <= 256 and intervals[0]["start_seconds"] == 0
    assert all(first["end_seconds"] == second["start_seconds"] for first, second in zip(intervals, intervals[1:]))
    whole = sum(each["seconds"] for each in summary["time"].values())
    for kinds in (WORK, *((kind,) for kind in KINDS if kind not in WORK)):
        assert total(intervals, *(f"{kind}_seconds" for kind in kinds)) == pytest.approx(
            sum(summary["time"][kind]["seconds"] for kind in kinds), abs=(0.1 if "idle" in kinds else 0.02) * whole)
    return history


def test_the_intervals_add_up_to_the_profile_and_set_up_is_told_from_the_steps(work, steps):
    summary, (set_up, steady) = measure(work, steps, "mpi", 2, "none")
    history = assert_adds_up(work, summary)
    assert total(history["intervals"], "mpi_bytes_sent") == pytest.approx(
        total(report(work, "mpi", "experiment")["calls"], "bytes_sent"), rel=0.001)
    assert max(row["memory_bytes"] for row in history["intervals"]) == pytest.approx(
        summary["job"]["memory_bytes"], rel=0.2)

    phases = summary["phases"]
    assert (phases["set_up"]["function"], phases["end"]) == ("make_mesh", None)
    assert (phases["steady"]["step_function"], phases["steady"]["steps"]) == ("advance", 96)
    assert (phases["set_up"]["seconds"], phases["steady"]["seconds"]) == pytest.approx((set_up, steady), rel=0.2)
    assert "set-up" in work.run("instr-report", "experiment").stdout

    begun = phases["steady"]["start_seconds"]
    early = report(work, "history", "--to", begun - 0.15, "experiment")["functions"]
    late = by("function", report(work, "history", "--from", begun + 0.15, "--ranks", 1, "experiment")["functions"])
    assert early[0]["function"] == "make_mesh" and "make_mesh" not in late and late["solve"]["percent"] > 10
    assert {row["rank"] for row in history["rank_intervals"]} == {0, 1}

    lines = work.run("instr-report", "history", "experiment", env={"COLUMNS": 80}).stdout.splitlines()
    (chart,) = (line[27:-17] for line in lines if line.startswith("make_mesh"))
    assert max(map(len, lines)) <= 80 and "█" in chart[:len(chart) // 2] and not chart[-len(chart) // 3:].strip()
    assert any(line.startswith("rank 1") for line in lines)


@pytest.mark.parametrize("case", ["imbalance", "serial"])
def test_a_teams_waiting_and_idling_add_up(work, programs, case):
    assert_adds_up(work, measure(work, programs, "threads.c", 0, case)[0])


def test_a_running_task_is_not_taken_for_waiting(work):
    (work / "task.c").write_text("""#include <unistd.h>
        int main(void) {
            _Pragma("omp parallel num_threads(2)") _Pragma("omp single") for (int i = 0; i < 2; i++)
                _Pragma("omp task") usleep(600000);
        }""")
    work.run("instr", "gcc", "-fopenmp", "task.c")
    work.measure("./a.out")
    assert_adds_up(work, report(work, "experiment"))


def test_a_worker_joins_its_ranks_history(work, steps):
    _, (set_up, _) = measure(work, steps, "serial", 0, "worker")
    rows = [row for row in report(work, "history", "experiment")["function_intervals"]
            if row["function"] == "help_out" and row["self_seconds"] > 0.01]
    assert total(rows, "self_seconds") == pytest.approx(0.5, rel=0.2)
    assert rows[0]["start_seconds"] == pytest.approx(set_up, abs=0.3)


def test_bytes_are_written_when_the_checkpoint_is_and_one_slow_step_is_no_slowdown(work, steps):
    summary, (set_up, steady) = measure(work, steps, "io", 0, "checkpoint")
    rows = report(work, "history", "experiment")["intervals"]
    written = max(rows, key=lambda row: row["io_bytes_written"])
    assert total(rows, "io_bytes_written") == pytest.approx(4 << 20, rel=0.001)
    assert set_up + steady / 3 < written["end_seconds"] and written["start_seconds"] < set_up + 0.9 * steady
    assert not of_kind(summary, "slowdown")


def test_a_long_run_joins_its_intervals_and_keeps_its_times(work, steps):
    summary, (set_up, steady) = measure(work, steps, "serial", 0, "long")
    history = assert_adds_up(work, summary)
    assert len(history["intervals"]) <= 130 and history["intervals"][1]["end_seconds"] > 0.134
    rows = [row for row in history["function_intervals"] if row["function"] == "linger" and row["self_seconds"] > 0.02]
    assert rows[0]["start_seconds"] == pytest.approx(set_up + steady, abs=0.3)
    with tarfile.open(work / "experiment/profile.cubex") as archive:
        assert archive.getmember("instr.history").size < 100_000


def test_the_history_survives_a_kill(work, steps):
    with work.start(steps("serial"), "hang", env={"INSTR_EXPERIMENT_DIRECTORY": "experiment"}) as process:
        set_up, steady = map(float, process.stdout.readline().split())
        deadline = time.monotonic() + 60
        while report(work, "experiment")["job"]["wall_seconds"] < set_up + steady and time.monotonic() < deadline:
            time.sleep(0.3)
        os.killpg(process.pid, signal.SIGKILL)
    functions = by("function", assert_adds_up(work, report(work, "experiment"))["functions"])
    assert functions["make_mesh"]["self_seconds"] == pytest.approx(set_up, rel=0.05)


def test_a_profile_without_a_history_or_with_a_damaged_one_says_so(work, steps):
    made = program(Call("solve", 1, 1.0)).write(work / "made.cubex")
    assert "no history" in report(work, "history", made)["missing"] and report(work, made)["phases"] is None

    measure(work, steps, "serial", 0, "none")
    with tarfile.open(work / "experiment/profile.cubex") as archive:
        member = archive.getmember("instr.history")
    with open(work / "experiment/profile.cubex", "r+b") as file:
        file.seek(member.offset_data + 2)
        file.write(b"\xff" * 8)
    assert "damaged" in report(work, "history", "experiment")["missing"]
    summary = report(work, "experiment")
    assert summary["functions"] and any("history is left out" in note for note in summary["notes"])


@pytest.mark.alone
@pytest.mark.parametrize("case, cost, env", [("slowdown", 0.67, ON_CPU), ("jump", 0.58, {})])
def test_a_slowdown_is_found_and_placed(work, steps, case, cost, env):
    (found,) = of_kind(measure(work, steps, "serial", 0, case, env=env)[0], "slowdown")
    assert (found["call_path"], found["view"]) == ("main > run_steps > advance > search_list", "history")
    assert found["seconds"] == pytest.approx(cost, rel=0.25)
    assert ("The rise begins" in found["evidence"]) == (case == "jump")


@pytest.mark.parametrize("case, env, function", [("iterations", {}, "predict"),
                                                 ("slowdown", {"IN_THREAD": 1}, "search_list"),
                                                 ("diagnostics", {}, None)])
def test_the_steps_are_told_from_inner_iterations_and_rare_calls(work, steps, case, env, function):
    summary, _ = measure(work, steps, "serial", 0, case, env=env)
    assert summary["phases"]["steady"]["steps"] == 96
    assert [found["function"] for found in of_kind(summary, "slowdown")] == ([function] if function else [])


@pytest.mark.parametrize("built, case, how", [("serial", "leak", "first touched in"), ("io", "leak", "allocated in"),
                                              ("io", "late leak", "allocated in"), ("serial", "filling", "touched in")])
def test_a_leak_is_found_with_its_rate_and_place(work, steps, built, case, how):
    summary, (_, steady) = measure(work, steps, built, 0, case)
    (found,) = of_kind(summary, "memory_growth")
    assert found["call_path"].startswith("main > run_steps > advance > keep_results") and how in found["evidence"]
    assert ("run out of memory" in found["advice"]) == (case != "filling")
    rate, unit = found["title"].split()[3:5]
    assert (float(rate), unit) == (pytest.approx(48 / steady, rel=0.25), "MiB")


def test_memory_that_levels_off_is_no_growth(work, steps):
    assert not of_kind(measure(work, steps, "serial", 0, "warm-up")[0], "memory_growth")


@pytest.mark.alone
@pytest.mark.parametrize("case, view, env", [("moving", "history", {"BY_MPI_CLOCK": 1}), ("hopping", "ranks", {}),
                                             ("exchange", "ranks", {})])
def test_an_imbalance_that_moves_is_found_without_a_trace(work, steps, case, view, env):
    summary, _ = measure(work, steps, "mpi", 2, case, env=env)
    first = summary["findings"][0]
    assert (first["kind"], first["function"], first["view"]) == ("rank_imbalance", "solve", view)
    assert first["seconds"] == pytest.approx(96 * 0.006, rel=0.2) and not of_kind(summary, "communication")
    assert summary["efficiency"]["load_balance"] > 0.95 and summary["unmeasured"] == []


def test_turns_among_many_ranks_are_priced_exactly(work):
    summary = report(work, write_turns(work / "job.cubex"))
    (found,) = of_kind(summary, "rank_imbalance")
    assert found["call_path"] == "main > solve" and "rank 0 from 1.07 s, rank 1 from 1.34 s" in found["evidence"]
    assert found["seconds"] == pytest.approx(RANKS * TURN * SECONDS * 0.75 * (RANKS - 1) / RANKS, rel=0.001)
    assert summary["phases"]["set_up"]["seconds"] == pytest.approx(SET_UP * SECONDS, rel=0.02)
    assert not of_kind(summary, "communication") and not of_kind(summary, "memory_growth")


@pytest.mark.parametrize("env", [{}, ON_CPU])
def test_the_steady_twin_has_none_of_these(work, steps, env):
    summary, _ = measure(work, steps, "mpi", 2, "none", env=env)
    assert not {"slowdown", "memory_growth", "rank_imbalance"} & {finding["kind"] for finding in summary["findings"]}
