"""Previewing a filter with -f, and writing one with -g."""
import pytest

from harness.made_profile import hybrid_job
from score_table import Score, refusal

KERNEL = "kernel(double*, int)"
CLEAN = ("INSTR_FILE_NAMES_BEGIN\n EXCLUDE */main.c\nINSTR_FILE_NAMES_END\n"
         "INSTR_REGION_NAMES_BEGIN\n EXCLUDE kernel* # hot\n INCLUDE tidy\nINSTR_REGION_NAMES_END\n")


@pytest.fixture
def job(work):
    return hybrid_job().write(work / "job.cubex")


def preview(work, job, content):
    (work / "my filter").write_bytes(content)
    return Score(work, "-r", "-f", "my filter", job)


def test_the_second_table_and_the_estimates_are_those_of_the_filtered_run(work, job):
    score = preview(work, job, b"SCOREP_REGION_NAMES_BEGIN EXCLUDE kernel* exchange SCOREP_REGION_NAMES_END")
    assert score.estimates == ["3011kB", "1858kB", "7MB"]
    assert score.groups["ALL"] == ("-", "ALL", 26_382_077, 1_610_057, 10.0)
    assert list(score.tables[1].items()) == [
        ("ALL-FLT", ("*", "ALL", 1_902_077, 70_057, 9.83)), ("FLT", ("+", "FLT", 24_480_000, 1_540_000, 0.17)),
        ("MPI-FLT", ("-", "MPI", 1_180_000, 40_000, 2.01)), ("USR-FLT", ("*", "USR", 720_072, 30_003, 4.0)),
        ("OMP-FLT", ("-", "OMP", 1_700, 30, 3.0)), ("COM-FLT", ("*", "COM", 264, 22, 0.82)),
        ("SCOREP-FLT", ("-", "SCOREP", 41, 2, 0.0))]


def test_mpi_openmp_and_the_program_are_never_filtered(work, job):
    score = preview(work, job, b"INSTR_REGION_NAMES_BEGIN EXCLUDE *")
    assert score.filtered() == {KERNEL, "load", "tidy", "exchange", "solve", "main"}


@pytest.mark.parametrize("saved", [
    CLEAN, CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, CLEAN.replace(" ", "\t"), CLEAN.rstrip(),
    CLEAN.replace("INSTR_", "SCOREP_")], ids=["clean", "crlf", "bom", "tabs", "no final newline", "scorep"])
def test_a_filter_acts_alike_however_it_was_saved(work, job, saved):
    assert preview(work, job, saved.encode()).filtered() == {KERNEL, "load", "tidy", "main"}


@pytest.mark.parametrize("content, cause", [
    (CLEAN.lower().encode(), "bad:1: 'instr_file_names_begin' has lower-case"), (CLEAN.encode("utf-16"), "UTF-16"),
    (CLEAN.replace("tidy", "größe").encode("latin-1"), "bad:6: the text is in another encoding"),
    (b"\nEXCLUDE a", "bad:2: expected")], ids=["lower case", "utf-16", "latin-1", "no block"])
def test_a_bad_filter_names_the_cause(work, job, content, cause):
    (work / "bad").write_bytes(content)
    assert cause in refusal(work, "-f", "bad", job)


def test_an_endless_filter_is_refused_in_bounded_memory(work, job):
    endless = ("sh", "-c", 'ulimit -v 400000; yes "# a comment" 2>/dev/null | "$@"', "sh")
    assert "at most 128 MiB" in refusal(work, "-f", "/dev/stdin", job, before=endless)


@pytest.mark.parametrize("criteria, excluded", [
    ((), {KERNEL}),
    (("bufferpercent=0",), {KERNEL, "tidy"}),
    (("timepervisit=200",), {KERNEL, "load"}),
    (("type=com",), {"exchange"}),
    (("type=both, timepervisit=200,visits=40000",), {KERNEL, "exchange"}),
    (("type=both,timepervisit=200,bufferabsolute=0.5",), {KERNEL, "load"}),
    (("visits=1e9",), set())])
def test_criteria(work, job, criteria, excluded):
    assert "initial_scorep.filter" in Score(work, "-g", *criteria, job).remarks
    assert Score(work, "-r", "-f", "initial_scorep.filter", job).filtered() == excluded


def test_all_that_can_be_filtered(work, job):
    Score(work, "-g", "all", job)
    assert Score(work, "-r", "-f", "max_scorep.filter", job).filtered() == {
        KERNEL, "load", "tidy", "exchange", "solve", "main"}


def test_an_earlier_filter_is_carried_over_and_kept(work, job):
    earlier = "INSTR_REGION_NAMES_BEGIN EXCLUDE solve"
    (work / "initial_scorep.filter").write_text(earlier)
    for _ in range(2):
        Score(work, "-g", "-f", "initial_scorep.filter", job)
    assert Score(work, "-r", "-f", "initial_scorep.filter", job).filtered() == {KERNEL, "solve"}
    kept = sorted(work.path.glob("initial_scorep.filter-*"))
    assert len(kept) == 2 and earlier in [path.read_text() for path in kept]
