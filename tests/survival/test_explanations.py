"""An empty or odd profile says why it is so, and odd names come out as text."""
import json
import os
import signal

from harness.survivor import EXPERIMENT, run_record, scored_visits


def assert_explained(work, words):
    assert words in (work / "experiment/MANIFEST.md").read_text()
    assert words in work.run("instr-score", "experiment").stdout


def test_objects_compiled_without_the_wrapper(work):
    work.copy("core/hello.c")
    work.run("gcc", "-c", "hello.c")
    work.run("instr", "gcc", "hello.o", "-o", "program")
    assert work.measure("./program").by_path() == {}
    assert_explained(work, "compiled without instr")


def test_a_stripped_binary(work):
    visits = work.measure(work.build("gcc", "core/hello.c", "-s")).by_region()
    assert [name.startswith("program+0x") for name in visits] == [True, True]
    assert_explained(work, "is stripped")


def test_mpi_that_is_never_started(work):
    assert work.measure(work.build(work.mpi("openmpi").cc, "core/hello.c")).by_region()["greet"] == 1
    assert_explained(work, "never called MPI_Init")


def test_everything_filtered(work):
    (work / "filter").write_text("INSTR_REGION_NAMES_BEGIN EXCLUDE *")
    assert work.measure(work.build("gcc", "core/hello.c"), env={"INSTR_FILTERING_FILE": "filter"}).by_path() == {}
    assert_explained(work, "excluded every function")


def test_a_binary_rebuilt_since_the_run(work):
    work.run(work.build("gcc", "survival/dies.c"), "abort", env=EXPERIMENT, status=-signal.SIGABRT)
    work.build("gcc", "core/hello.c")
    assert [name for name, visits in scored_visits(work).items() if visits == 1000][0].startswith("program+0x")
    assert "has been rebuilt" in work.run("instr-score", "experiment").stdout


def test_a_binary_rebuilt_during_the_run_keeps_its_names(work):
    with work.start(work.build("gcc", "core/hello.c"), "wait", env=EXPERIMENT) as process:
        process.stdout.readline()
        work.build("gcc", "survival/dies.c")
        process.communicate("")
    assert (scored_visits(work)["greet"], run_record(work)["notes"]) == (1, [])


def test_odd_names_stay_text(work):
    (work / "names.c").write_text('#include <instr/user.h>\nint main(int count, char **words) {\n'
                                  'INSTR_USER_REGION_BY_NAME_BEGIN(words[1], 0)'
                                  ' INSTR_USER_PARAMETER_STRING(words[1], words[1])'
                                  ' INSTR_USER_REGION_BY_NAME_END(words[1]) }')
    work.run("instr", "--user", "gcc", "names.c", "-o", "a <b>")
    shown = "<&\"'é\\x1b\\x0a\\xff]]>"
    profile = work.measure("./a <b>", os.fsdecode(b"<&\"'\xc3\xa9\x1b\n\xff]]>"), env={"INSTR_ENABLE_TRACING": "true"})
    assert (profile.root.region.name, profile.path(f"main/{shown}").parameters) == ("a <b>", {shown: shown})
    assert json.loads((work / "experiment/run.json").read_bytes())["command"] == ["./a <b>", shown]
    work.run("otf2-print", "--silent", "-Werror", "experiment/traces.otf2")
