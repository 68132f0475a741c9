"""The macros of instr/user.h and instr/user.inc."""
import pytest
from otf2 import events

from harness.trace import Trace

USER = ("--user", "--nocompiler")
STRICT = ("-Wall", "-Wextra", "-Werror", "-pedantic")
TRACED = {"INSTR_ENABLE_TRACING": "true"}


def variants(profile, name):
    return [(path.parameters, path.total("visits")) for path in profile.paths if name in path.region.name]


@pytest.mark.parametrize("compiler, language", [("gcc", "c"), ("g++", "c++"), ("clang", "c")])
def test_c(work, compiler, language):
    work.copy("core/user.c")
    work.run("instr", *USER, compiler, *STRICT, "-g", "-x", language, "user.c", "-o", "program")
    profile = work.measure("./program", env=TRACED)
    assert (profile.process.stdout, profile.process.stderr) == ("on 1, then 0\n", "")
    steps = {f"solve/step/instance={n}{below}": 1 for n in (1, 2, 3) for below in ("", "/everywhere")}
    by_size = "by_size" if language == "c" else "void by_size(int)"
    assert profile.by_path() == {"solve": 1, "solve/step": 3, by_size: 3, "named": 1, "MEASUREMENT OFF": 1} | steps
    assert variants(profile, "by_size") == [({"size": "-1"}, 1), ({"size": "8"}, 2)]
    assert variants(profile, "named") == [({"kind": "a<b", "big": str(2**64 - 1)}, 1)]
    assert [profile.by_region(metric) for metric in ("cells", "balance", "energy")] == [
        {"everywhere": 300}, {"everywhere": -6}, {"everywhere": 1.5}]
    assert profile.region("solve")[2:] == ("user.c", 33, "user", "loop")
    assert profile.region("named")[2:4] == (str(work / "user.c"), 48)

    trace = Trace(profile.directory)
    trace.assert_agrees_with(profile)
    assert [event.value for event in trace.of_type(events.ParameterInt)] == [-1, 8, 8]
    assert [event.string for event in trace.of_type(events.ParameterString)] == ["a<b"]
    assert [event.values[0] for event in trace.of_type(events.Metric)] == [100, -2, 0.5] * 3
    assert len(trace.of_type(events.MeasurementOnOff)) == 2


def test_regions_stand_among_functions(work):
    profile = work.measure(work.build("gcc", "core/user.c", options=("--user", "--select=all")))
    assert profile.process.stderr == ""
    visits = profile.by_path()
    assert (visits["main/solve/step"], visits["main/by_size/by_size"]) == (3, 3)
    assert "unseen" not in profile.by_region()


def test_fixed_form_fortran(work):
    profile = work.measure(work.build("gfortran", "core/user.F", "-Wall", "-Werror", options=USER), env=TRACED)
    assert (profile.process.stdout, profile.process.stderr) == ("on 1, then 0\n", "")
    assert profile.by_path() == {"solve": 1, "solve/everywhere": 3, "by_size": 3, "named": 1, "MEASUREMENT OFF": 1}
    assert variants(profile, "by_size") == [({"size": "-1"}, 1), ({"size": "8"}, 2)]
    assert variants(profile, "named") == [({"kind": "named"}, 1)]
    assert (profile.by_region("cells"), profile.by_region("energy")) == ({"everywhere": 300}, {"solve": 1.5})
    assert profile.region("solve")[2:] == (str(work / "user.F"), 31, "user", "loop")
    Trace(profile.directory).assert_agrees_with(profile)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_scope_ends_its_region(work, compiler):
    profile = work.measure(work.build(compiler, "core/scope.cpp", *STRICT, options=("--user", "--select=all")))
    assert profile.process.stderr == ""
    assert profile.by_path() == {"main": 1, "main/risky(int)": 4, "main/risky(int)/attempt": 4,
                                 "main/risky(int)/attempt/inside": 4, "main/recover": 2}


@pytest.mark.parametrize("compiler, source", [("gcc", "user.c"), ("gfortran", "user.F")])
def test_without_the_option_the_macros_vanish(work, compiler, source):
    work.copy(f"core/{source}")
    work.run(compiler, f"-I{work.prefix}/include", source, "-o", "bare")
    assert work.run("./bare").stdout == "on 0, then 0\n"
    profile = work.measure(work.build(compiler, f"core/{source}"))
    assert {path.region.paradigm for path in profile.paths[1:]} == {"compiler"}


@pytest.mark.parametrize("compiler, source", [("gcc", "user.c"), ("gfortran", "user.F")])
def test_regions_obey_the_filter(work, compiler, source):
    program = work.build(compiler, f"core/{source}", options=USER)
    (work / "names").write_text("INSTR_REGION_NAMES_BEGIN EXCLUDE * INCLUDE everywhere")
    (work / "files").write_text(f"INSTR_FILE_NAMES_BEGIN EXCLUDE *{source}")
    profile = work.measure(program, env={"INSTR_FILTERING_FILE": "names"})
    assert (profile.by_path(), profile.process.stderr) == ({"everywhere": 3, "MEASUREMENT OFF": 1}, "")
    assert work.measure(program, env={"INSTR_FILTERING_FILE": "files"}).by_path() == {"MEASUREMENT OFF": 1}
