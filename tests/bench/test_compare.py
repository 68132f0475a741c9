"""The comparison runs, counts truly, and gives no figure for a run that went wrong. Nothing here depends on speed."""
import json
import os
import shutil

import pytest

from common.process import BENCH
from common.spread import spread_of
from comparison.programs import Program, Recipe

COUNTED = ("--source", "counted.c", "--result", "^total.*")


@pytest.fixture(scope="module")
def work(new_workspace):
    work = new_workspace()
    work.copy("bench/counted.c")
    return work


def compare(work, *arguments, **options):
    return work.run(BENCH / "compare", "--rounds=1", "--keep=builds", *arguments, **options)


def rows_of(work, *arguments):
    (table,) = json.loads(compare(work, "--json=-", *arguments).stdout)["tables"].values()
    return {row["tool"]: row for row in table["rows"]}


def test_counts_the_events_of_a_known_program(work):
    few, many = (rows_of(work, "--tools=instr-trace,uftrace", *COUNTED, "--", calls) for calls in (1000, 6000))
    for tool in ("instr-trace", "uftrace"):
        assert many[tool]["figures"]["events"]["median"] - few[tool]["figures"]["events"]["median"] == 2 * 5000
        assert 2 * 1000 < few[tool]["figures"]["events"]["median"] < 2 * 1020
    assert many["uftrace"]["figures"]["bytes_per_event"]["median"] == 16


def test_runs_a_kernel_and_names_the_absent_tools(work):
    folders = [folder for folder in work.env["PATH"].split(os.pathsep) if not shutil.which("scorep", path=folder)]
    text = compare(work, "--tools=instr,scorep", "--only=calls", "--scale=0.01", "--method=cpu", "--json=calls.json",
                   env={"PATH": os.pathsep.join(folders)}).stdout
    report = json.loads((work / "calls.json").read_text())
    assert report["absent"] == ["scorep"] and "absent:  scorep\n" in text
    assert report["versions"]["instr"] == work.run("instr", "--version").stdout.strip()
    plain, measured = report["tables"]["calls"]["rows"]
    assert (plain["tool"], measured["tool"]) == ("plain", "instr")
    assert f" {measured['figures']['ratio']['median']:.3f} " in text


def test_builds_a_directory_with_one_word_compilers_once(work):
    (work / "app").mkdir()
    shutil.copy(work / "counted.c", work / "app")
    for _ in range(2):
        rows = rows_of(work, "--tools=instr-trace", "--directory=app", "--executable=counted", "--result=^total.*",
                       f"--build=\"$CC\" counted.c -o counted; echo >>'{work / 'built'}'", "--", 100)
        assert 2 * 100 < rows["instr-trace"]["figures"]["events"]["median"] < 2 * 120
    assert (work / "built").read_text() == "\n\n"
    assert os.listdir(work / "app") == ["counted.c"]


def test_a_source_finds_the_file_that_its_argument_names(work):
    (work / "reads.c").write_text('#include <stdio.h>\nint main(int n, char **words) { return !fopen(words[1], "r"); }')
    assert rows_of(work, "--tools=instr", "--source", "reads.c", "--", "counted.c")["instr"]["failure"] is None


def test_the_order_of_the_ranks_lines_is_no_result():
    program = Program("app", "", Recipe(), ranks=2)
    assert program.result_of("a\nb\n", BENCH) == program.result_of("b\na\n", BENCH) != program.result_of("a\n", BENCH)


@pytest.mark.parametrize("arguments, failure", [
    (("--", 10, "differ"), "changed the program's result"),
    (("--", 10, "fail"), "exit status 3"),
    (("--", 10, "vanish"), "wrote no measurements"),
    (("--time-limit=2", "--", 10, "hang"), "ran for more than 2 s"),
    (("--size-limit=0.5", "--", 50000), "wrote more than 0.5 MB")])
def test_a_bad_run_gives_no_figure(work, arguments, failure):
    traced = rows_of(work, "--tools=instr-trace", *COUNTED, *arguments)["instr-trace"]
    assert failure in traced["failure"]
    assert traced["figures"] == {}
    assert traced["goals"]["ratio"]["verdict"] == "not measured"


@pytest.mark.parametrize("arguments, status, cause", [
    (("--tools=tau",), 2, "'tau' is none of"),
    (("--json=.",), 2, ". is a directory"),
    (("--keep=counted.c",), 2, "counted.c is a file"),
    (("--ranks=2",), 2, "only with --source or --directory"),
    (("--tools=instr", "--source", "counted.c", "--", 1), 1, "differs from run to run"),
    (("--source", "counted.c", "--result=energy", "--", 1), 1, "nothing in its output matches")])
def test_names_bad_input(work, arguments, status, cause):
    assert cause in compare(work, *arguments, status=status).stderr


@pytest.mark.parametrize("count, interval", [(1, (1, 1)), (7, (1, 7)), (8, (2, 7)), (15, (4, 12)), (21, (7, 15))])
def test_the_interval_is_that_of_the_sign_test(count, interval):
    spread = spread_of(range(count, 0, -1))
    assert (spread.median, spread.low, spread.high) == ((count + 1) / 2, *interval)
