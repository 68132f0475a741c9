"""The experiment directory: its name, its files, and what was there before."""
import json
import re
import socket

import pytest

from harness.cubex import Profile


def names(directory):
    return sorted(entry.name for entry in directory.iterdir())


def test_files_and_manifest(work, hello):
    work.measure(hello, "two words", directory="my résultats")
    directory = work / "my résultats"
    assert names(directory) == ["MANIFEST.md", "instr.cfg", "profile.cubex", "run.json"]
    manifest = (directory / "MANIFEST.md").read_text()
    for fact in ("\nStatus: complete\n", f"{hello} 'two words'", f"Hosts: {socket.gethostname()}", "Ranks: 1",
                 "Threads: 1", "Date: ", *(f"`{name}`: " for name in names(directory))):
        assert fact in manifest
    run = json.loads((directory / "run.json").read_text())
    assert (run["format_version"], run["status"], run["command"]) == (1, "complete", [str(hello), "two words"])


def test_default_names_differ(work, hello):
    work.run(hello)
    work.run(hello)
    assert [bool(re.fullmatch(r"instr-\d{8}_\d{4}_[0-9a-f]+", name)) for name in names(work.path)] == [True, True]


def test_a_trace_alone_and_nothing_at_all(work, hello):
    work.run(hello, env={"INSTR_ENABLE_PROFILING": "false"})
    assert names(work.path) == []
    work.run(hello, env={"INSTR_ENABLE_PROFILING": "false", "INSTR_ENABLE_TRACING": "true",
                         "INSTR_EXPERIMENT_DIRECTORY": "e"})
    assert names(work / "e") == ["MANIFEST.md", "instr.cfg", "run.json", "traces", "traces.def", "traces.otf2"]


def test_earlier_experiments_are_renamed(work, hello):
    for number in range(3):
        work.measure(hello)
        (work / "experiment/notes").write_text(str(number))
    assert sorted((directory / "notes").read_text() for directory in work.path.glob("experiment*")) == ["0", "1", "2"]
    assert (work / "experiment/notes").read_text() == "2"


def test_an_empty_directory_is_used(work, hello):
    (work / "experiment").mkdir()
    work.measure(hello, directory="experiment/")
    assert names(work.path) == ["experiment"]


@pytest.mark.parametrize("target", ["thesis", "thesis/chapter.tex", "thesis/missing/below", "."])
def test_what_is_no_experiment_is_left_alone(work, hello, target):
    (work / "thesis").mkdir()
    (work / "thesis/chapter.tex").write_text("years of work")
    process = work.run(hello, env={"INSTR_EXPERIMENT_DIRECTORY": target}, status=1)
    assert process.stdout == "" and "INSTR_EXPERIMENT_DIRECTORY" in process.stderr
    assert (names(work.path), names(work / "thesis")) == (["thesis"], ["chapter.tex"])
    assert (work / "thesis/chapter.tex").read_text() == "years of work"


def test_jobs_that_start_together_keep_their_data_apart(work, hello):
    jobs = [work.start(hello, number, env={"INSTR_EXPERIMENT_DIRECTORY": "experiment"}) for number in range(8)]
    assert [job.stdout.readline() for job in jobs] == ["hello\n"] * 8
    assert [job.communicate("")[1].count("a running job uses") for job in jobs].count(0) == 1
    directories = list(work.path.iterdir())
    assert sorted(json.loads((each / "run.json").read_text())["command"][1] for each in directories) == list("01234567")
    assert [Profile(each / "profile.cubex").by_region()["greet"] for each in directories] == [1] * 8
