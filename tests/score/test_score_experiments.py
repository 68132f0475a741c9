"""Experiment directories: what run.json adds, the stored formats, and real runs."""
import json
import pathlib

import pytest

from harness.made_profile import hybrid_job
from score_table import Score, refusal

DATA = pathlib.Path(__file__).resolve().parent.parent / "data"
EXACT = {"INSTR_THROTTLE": "false"}


def experiment(work, **run):
    (work / "a run é").mkdir()
    hybrid_job().write(work / "a run é" / "profile.cubex")
    (work / "a run é" / "run.json").write_text(json.dumps({"format_version": 1, "status": "complete"} | run))
    return work / "a run é"


def test_every_way_to_name_an_experiment(work):
    directory = experiment(work, notes=["Some events were dropped.\x1b[2J"])
    (directory / "traces.otf2").touch()
    for path in (directory, f"{directory}/", directory / "profile.cubex", directory / "traces.otf2"):
        score = Score(work, path)
        assert (score.remarks, score.errors) == (r"# Note: Some events were dropped.\x1b[2J", "")


def test_a_partial_run_says_whose_data_end_when(work):
    endings = [("running", 2.0), ("running", 2.5), ("partial (SIGSEGV)", 3.0), ("running", 2.0)]
    processes = [{"rank": rank, "status": status, "seconds": end} for rank, (status, end) in enumerate(endings)]
    score = Score(work, experiment(work, status="partial (SIGSEGV on rank 2)", processes=processes))
    assert score.remarks.splitlines() == [
        "# Status: partial (SIGSEGV on rank 2)",
        "#   ranks 0-1: running when last saved; data end after 2.00 to 2.50 s",
        "#   rank 2: partial (SIGSEGV); data end after 3.00 s",
        "#   rank 3: running when last saved; data end after 2.00 s"]
    assert "partial (SIGSEGV on rank 2)" in score.errors


@pytest.mark.parametrize("content, cause", [
    ('{"format_version": 99}', "format version 99 needs a newer instr"), ('{"format_ver', "run.json:1: damaged"),
    ('{"jobs": 4}', "not written by instr"), ("[" * 100_000, "depth")], ids=["newer", "cut", "foreign", "deep"])
def test_a_bad_run_json_is_refused_but_does_not_cost_the_profile(work, content, cause):
    directory = experiment(work)
    (directory / "run.json").write_text(content)
    message = refusal(work, directory)
    assert cause in message and message.endswith(f"name {directory}/profile.cubex\n")
    score = Score(work, directory / "profile.cubex")
    assert cause in score.remarks and score.groups["ALL"].visits == 1_610_057


def test_a_huge_run_json_is_refused_unread(work):
    directory = experiment(work)
    with open(directory / "run.json", "w") as file:
        file.truncate(2**30)
    assert "limit of 256 MiB" in refusal(work, directory)


def test_format_version_1_stays_readable(work):
    score = Score(work, "-r", DATA / "experiment-1")
    assert score.visits() == {"frequent": 1, "main": 1, "step": 10, "rare": 10, "tiny": 101_355}
    assert "#   tiny (./frequent.c:8)" in score.remarks


@pytest.fixture(scope="module")
def built(new_workspace):
    work = new_workspace()
    work.build("gcc", "score/frequent.c", output="frequent")
    return work / "frequent"


def test_the_table_of_a_real_run_has_its_counts_and_times(work, built):
    profile = work.measure(built, 500)
    score = Score(work, "-r", "experiment")
    assert score.visits() == {"frequent": 1, "main": 1, "step": 10, "rare": 10, "tiny": 5000}
    assert score.regions["rare"].seconds == pytest.approx(profile.path("main/step/rare").total("time"), abs=0.005)
    assert score.remarks == score.errors == ""


def test_throttled_functions_are_named_below_the_table(work, built):
    work.measure(built, 1_000_000)
    (work / "copy.cubex").write_bytes((work / "experiment" / "profile.cubex").read_bytes())
    for path in ("experiment", "copy.cubex"):
        score = Score(work, "-r", path)
        assert 10_000 <= score.regions["tiny"].visits < 10_000_000
        assert "throttled" in score.remarks and "lower bounds" in score.remarks
        assert [line.split()[1] for line in score.remarks.splitlines() if "frequent.c:" in line] == ["tiny"]


def test_the_runtime_does_what_a_generated_filter_previews(work, built):
    work.measure(built, 20_000, env=EXACT)
    Score(work, "-g", "timepervisit=100", "experiment")
    preview = Score(work, "-r", "-f", "initial_scorep.filter", "experiment")
    filtered = work.measure(built, 20_000, directory="filtered", env={"INSTR_FILTERING_FILE": "initial_scorep.filter"})
    assert preview.filtered() == {"tiny"}
    assert filtered.by_region() == {"main": 1, "step": 10, "rare": 10}
    assert filtered.process.stdout == "200000\n"
    assert Score(work, "filtered").groups["ALL"][2:4] == preview.tables[1]["ALL-FLT"][2:4]


def test_generated_filters_and_pasted_names_hold_for_cxx(work):
    program = work.build("g++", "score/names.cc", options=["--select=all"])
    assert sorted(work.measure(program).by_region().values()) == [1] + [1000] * 4
    Score(work, "-g", "timepervisit=1e6", "experiment")
    pasted = [name for name, row in Score(work, "-r", "-m", "experiment").regions.items() if row.visits == 1000]
    (work / "pasted").write_text("INSTR_REGION_NAMES_BEGIN EXCLUDE MANGLED " + " ".join(pasted))
    for name in ("initial_scorep.filter", "pasted"):
        assert work.measure(program, directory="after", env={"INSTR_FILTERING_FILE": name}).by_region() == {"main": 1}


def test_a_tasks_time_counts_once_and_leaves_the_program_its_own(work):
    (work / "tasks.c").write_text("""
        #include <unistd.h>
        void nap(void) { usleep(100000); }
        int main(void) {
            #pragma omp parallel num_threads(2)
            #pragma omp single
            for (int i = 0; i < 4; i++) {
                #pragma omp task
                nap();
            }
        }""")
    work.run("instr", "gcc", "-g", "-fopenmp", "tasks.c")
    work.measure("./a.out", env={"OMP_WAIT_POLICY": "passive"})
    rows = Score(work, "-r", "experiment").regions
    flat = json.loads(work.run("instr-report", "flat", "--json", "experiment").stdout)["functions"]
    assert {"a.out", "nap", "!$omp task @tasks.c:8"} <= set(rows) and rows["nap"].seconds >= 0.4
    for row in flat:
        if row["function"] != "TASKS":
            assert rows[row["function"]].seconds == pytest.approx(row["self_seconds"], abs=0.006)
    assert rows["a.out"].seconds >= 0
