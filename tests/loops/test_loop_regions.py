"""Which loops become regions, and how often each is visited. The programs say in comments what is expected."""
import re

import pytest

from harness.workspace import PROGRAMS

THREADS = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"}
SHAPES = ("shapes.c", "shapes.h")
FREE = ("free.F90", "free_part.h")
FIXED = ("fixed.f", "fixed.inc", "fixed_part.inc")


def annotated(files):
    """The visits by region that the comments promise."""
    visits = {}
    for name in files:
        for number, line in enumerate((PROGRAMS / "loops" / name).read_text().splitlines(), 1):
            if (note := re.search(r"(visits|shared): ([1-9]\d*)", line)):
                visits[f"{'loop' if note[1] == 'visits' else '!$omp do'} @{name}:{number}"] = int(note[2])
    return visits


def loop_visits(profile):
    return {name: count for name, count in profile.by_region().items() if name.startswith(("loop @", "!$omp do @"))}


def check(work, compiler, files, *flags, options=()):
    """Builds with and without --loops, and compares messages, results and visits."""
    work.copy(*(f"loops/{name}" for name in files))
    plain = work.run(compiler, *flags, files[0], "-o", "plain")
    built = work.run("instr", "--loops", *options, compiler, *flags, files[0], "-o", "measured")
    assert built.stderr == plain.stderr
    profile = work.measure("./measured", env=THREADS)
    assert profile.process.stdout == work.run("./plain", env=THREADS).stdout
    assert loop_visits(profile) == annotated(files)
    callers_of_after = {path.parent.region.role for path in profile.paths if "after" in path.region.name}
    assert callers_of_after == (set() if "--nocompiler" in options else {"function"})
    return profile


@pytest.mark.parametrize("compiler, flags", [("gcc", "-O2 -g"), ("clang", "-O2 -g"), ("gcc", "-O0 -std=c89")])
def test_c(work, compiler, flags):
    profile = check(work, compiler, SHAPES, *flags.split(), "-Wall", "-Wextra", "-pedantic")
    region = profile.path("main/kinds/loop @shapes.c:38").region
    assert (region.file, region.line, region.role) == (str(work / "shapes.c"), 38, "loop")
    assert profile.by_path()["main/recursive/loop @shapes.c:152/recursive/loop @shapes.c:152/recursive"] == 2


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx(work, compiler):
    check(work, compiler, ["features.cpp"], "-O2", "-std=c++17", "-Wall", "-Wextra", "-Wshadow", "-Wold-style-cast",
          *(["-Weverything"] if compiler == "clang++" else []))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_pragmas_stay_with_their_loops(work, compiler):
    check(work, compiler, ["directives.c"], "-O2", "-fopenmp", "-Wall")


def test_free_form(work):
    profile = check(work, "gfortran", FREE, "-O2", "-g", "-fopenmp", "-Wall", "-Wextra", "-Wimplicit-interface",
                    "-std=f2008")
    assert profile.region("loop @free_part.h:4").file == str(work / "free_part.h")


@pytest.mark.parametrize("flags", ["-O2 -std=legacy", "-O0 -cpp -fdefault-integer-8 -fsecond-underscore"])
def test_fixed_form(work, flags):
    check(work, "gfortran", FIXED, "-fopenmp", *flags.split())


def test_loops_end_without_the_help_of_function_hooks(work):
    profile = check(work, "gfortran", FIXED, "-fopenmp", "-std=legacy", options=["--nocompiler"])
    assert profile.by_path()["loop @fixed.f:7/loop @fixed.f:49"] == 5
    assert profile.by_path()["loop @fixed_part.inc:2"] == 1


@pytest.mark.parametrize("compiler, source, brief, long", [
    ("gcc", "brief.c", "loop @brief.c:7", "loop @brief.c:15"),
    ("gfortran", "brief.f90", "loop @brief.f90:4", "!$omp do @brief.f90:11"),
])
def test_short_loops_are_throttled_and_filtered_like_functions(work, compiler, source, brief, long):
    program = work.build(compiler, f"loops/{source}", "-fopenmp", options=["--loops"])
    assert loop_visits(work.measure(program, env=THREADS | {"INSTR_THROTTLE": "false"})) == {brief: 400001, long: 1}

    throttled = work.measure(program, env=THREADS)
    assert 10000 <= loop_visits(throttled)[brief] < 400000 and loop_visits(throttled)[long] == 1
    assert not any(path.children for path in throttled.paths if path.region.name == brief)

    (work / "filter").write_text(f"INSTR_REGION_NAMES_BEGIN EXCLUDE {brief.replace(' ', '?')} INSTR_REGION_NAMES_END")
    assert loop_visits(work.measure(program, env=THREADS | {"INSTR_FILTERING_FILE": "filter"})) == {long: 1}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_functions_that_are_left_out_keep_their_loops_as_they_are(work, compiler):
    (work / "filter").write_text("INSTR_REGION_NAMES_BEGIN EXCLUDE brief INSTR_REGION_NAMES_END")
    program = work.build(compiler, "loops/brief.c", options=["--loops", "--instrument-filter=filter"])
    assert work.measure(program).by_path() == {"main": 1, "main/loop @brief.c:15": 1}
