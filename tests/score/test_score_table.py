"""The table, its estimates and its options, on profiles whose numbers were worked out from Score-P's rules."""
import pytest

from harness.made_profile import Call, MadeProfile, hybrid_job
from score_table import Score, refusal

TABLE = """
Estimated aggregate size of event trace:                   39MB
Estimated requirements for largest trace buffer (max_buf): 26MB
Estimated memory requirements (SCOREP_TOTAL_MEMORY):       30MB
(hint: When tracing set SCOREP_TOTAL_MEMORY=30MB to avoid intermediate flushes
 in Score-P. instr needs no setting. Filtering USR regions makes the trace smaller.)

flt     type max_buf[B]    visits time[s] time[%] time/visit[us]  region
         ALL 26,382,077 1,610,057   10.00   100.0           6.21  ALL
         USR 24,720,072 1,530,003    4.15    41.5           2.71  USR
         MPI  1,180,000    40,000    2.01    20.1          50.25  MPI
         COM    480,264    40,022    0.84     8.4          20.99  COM
         OMP      1,700        30    3.00    30.0      100000.00  OMP
      SCOREP         41         2    0.00     0.0           0.00  SCOREP
"""
REGIONS = """
         USR 24,000,000 1,500,000    0.15     1.5           0.10  kernel(double*, int)
         MPI  1,180,000    20,000    0.01     0.1           0.50  MPI_Send
         MPI  1,180,000    20,000    2.00    20.0         100.00  MPI_Recv
         USR    720,000    30,000    4.00    40.0         133.33  load
         COM    480,000    40,000    0.02     0.2           0.50  exchange
         OMP      1,700        30    3.00    30.0      100000.00  !$omp parallel @solve.cc:9
         COM        240        20    0.50     5.0       25000.00  solve
         USR         72         3    0.00     0.0           0.50  tidy
      SCOREP         41         2    0.00     0.0           0.00  app
         COM         24         2    0.32     3.2      160000.00  main
"""


@pytest.fixture
def job(work):
    return hybrid_job().write(work / "job.cubex")


def score_of(work, calls, *options, threads=(1,)):
    return Score(work, "-r", *options, MadeProfile(calls, threads).write(work / "made.cubex"))


def test_the_layout_is_that_of_scorep_score(work, job):
    assert Score(work, job).text == TABLE
    assert Score(work, "-r", job).text == Score(work, job, "-r").text == TABLE + REGIONS


@pytest.mark.parametrize("key, first, last", [
    ("maxbuffer", "kernel(double*, int)", "main"), ("totaltime", "load", "app"), ("timepervisit", "app", "main"),
    ("visits", "kernel(double*, int)", "main"), ("name", "!$omp parallel @solve.cc:9", "tidy")])
def test_sorting(work, job, key, first, last):
    names = list(Score(work, "-r", "-s", key, job).regions)
    assert (names[0], names[-1]) == (first, last)


def test_counters_add_to_every_visit(work, job):
    assert Score(work, "-r", "-c", 2, job).regions["tidy"].max_buf == 3 * (24 + 2 * (5 + 10 * 2) + 9)


def test_mangled_names_are_ready_for_a_filter(work):
    calls = [Call("f(int)", mangled="_Z1fi"), Call("a b[*]!")]
    assert list(score_of(work, calls, "-m").regions) == ["_Z1fi", r"a\ b\[\*\]\!"]


@pytest.mark.parametrize("regions, size", [(256, 24), (257, 26)])
def test_more_regions_need_longer_references(work, regions, size):
    assert score_of(work, [Call(f"f{number}") for number in range(regions)]).regions["f0"].max_buf == size


def test_parameters_add_to_their_visits(work):
    calls = [Call("f", 1, parameters=("numeric", "string")), Call("f", 2, parameters=("string",)), Call("g")]
    assert score_of(work, calls).regions["f"].max_buf == 3 * 24 + 25 + 3 * 21


def test_a_dynamic_region_is_one_row(work):
    instances = [Call(f"instance={number}", 1, 1.0, paradigm="user") for number in (1, 2)]
    assert score_of(work, [Call("step", 0, 0, instances, "user")]).regions == {"step": (" ", "USR", 48, 2, 2.0)}


def test_samples_add_a_column(work):
    score = score_of(work, [Call("main", 1, 1.0, [Call("hot", 0, 2.0, paradigm="sampling", hits=1234)])])
    lines = score.text.splitlines()
    assert lines[7].split()[3:5] == ["visits", "hits"]
    assert [line.split()[2:5] for line in lines if line.endswith(" hot")] == [["0", "1,234", "2.00"]]


@pytest.mark.parametrize("visits, estimates", [
    (100, ["2401 bytes", "2401 bytes", "4097kB"]), (2**18, ["7MB", "7MB", "9MB"]),
    (2**40, ["25TB", "25TB", "25TB"])])
def test_sizes_round_up(work, visits, estimates):
    score = score_of(work, [Call("f", visits), Call("g", 0)])
    assert score.estimates == estimates
    assert ("(warning:" in score.text) == (visits == 2**40)


def test_a_run_without_visits_has_an_empty_table(work):
    MadeProfile([Call("f", 0)]).write(work / "a.cubex")
    assert work.run("instr-score", "-r", "a.cubex").stdout.split()[-1] == "region"


def test_names_cannot_steer_the_terminal(work):
    assert list(score_of(work, [Call("two\nlines\u009b")]).regions) == [r"two\x0alines\xc2\x9b"]


@pytest.mark.parametrize("arguments, cause", [
    ((), "name an experiment"), (("-x", "a"), "'-x'"), (("--frob", "a"), "'--frob'"), (("a", "b"), "one PATH"),
    (("a", "-f"), "must follow"), (("-c", "1.5", "a"), "'1.5'"), (("-c", "-1", "a"), "'-1'"),
    (("-s", "size", "a"), "'size'"), (("-g", "visit=3", "a"), "'visit'"), (("-g", "type=mpi", "a"), "'mpi'"),
    (("-g", "bufferpercent=101", "a"), "'101'")])
def test_bad_usage(work, arguments, cause):
    assert cause in refusal(work, *arguments, status=2)


def test_help_and_version(work):
    assert work.run("instr-score", "--help").stdout.startswith("Usage: instr-score")
    assert work.run("instr-score", "--version").stdout.startswith("instr-score ")


def test_output_that_cannot_be_written_is_a_failure(work, job):
    assert "No space" in work.run("sh", "-c", "instr-score job.cubex >/dev/full", status=1).stderr
