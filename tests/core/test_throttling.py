"""Throttling, and the patching of the calls that it makes needless."""
import json

import pytest

from harness.trace import Trace

OPTIONS = ("--user", "--select=all")
EXACT = {"main": 1, "work": 2, "tiny": 4000000, "tiny_with_result": 4000000, "rare": 10000, "choose": 2,
         "above_user_region": 400000, "marked": 400000, "low": 3996000, "high": 4000}


def results(process):
    """The two sums, and the bytes of code that changed."""
    *sums, changed = process.stdout.split()
    return sums, int(changed)


def functions(profile):
    return {name: visits for name, visits in profile.by_region().items() if name in EXACT}


@pytest.fixture(scope="module")
def plain_sums(new_workspace):
    work = new_workspace()
    work.copy("core/hot.c")
    work.run("gcc", "-O2", f"-I{work.prefix}/include", "hot.c", "-o", "plain", "-pthread")
    return results(work.run("./plain"))[0]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ()), ("gcc", ("-O0",)), ("gcc", ("-O3", "-fno-plt")), ("gcc", ("-fno-pie", "-no-pie")),
    ("gcc", ("-fcf-protection", "-Wl,-z,ibtplt")), ("clang", ()), ("clang", ("-fno-plt",)),
])
def test_only_short_and_frequent_functions_are_throttled(work, plain_sums, compiler, flags):
    profile = work.measure(work.build(compiler, "core/hot.c", "-pthread", *flags, options=OPTIONS))
    sums, changed = results(profile.process)
    assert (sums, profile.process.stderr) == (plain_sums, "")
    assert changed >= 4, "the entries and exits of the two tiny functions are patched"
    throttled = {"tiny", "tiny_with_result", "low"}
    assert {each["name"] for each in json.loads((work / "experiment/run.json").read_text())["throttled"]} == throttled
    for name, visits in functions(profile).items():
        assert 10000 <= visits < EXACT[name] / 2 if name in throttled else visits == EXACT[name], name
    assert functions(profile).keys() == EXACT.keys()
    assert {path.parent.region.name for path in profile.paths if path.region.name in ("rare", "choose")} == {"work"}


def test_the_manifest_and_the_score_name_what_was_throttled(work):
    work.measure(work.build("gcc", "core/slow_and_frequent.c"))
    assert (work / "experiment/MANIFEST.md").read_text().split("## Throttled functions")[1].endswith("\n\n    tiny\n")
    remarks = [line for line in work.run("instr-score", "experiment").stdout.splitlines() if line.startswith("#")]
    assert [line.split()[1] for line in remarks if line.startswith("#   ")] == ["tiny"]


def test_without_throttling_every_visit_is_exact(work):
    program = work.build("gcc", "core/hot.c", "-pthread", options=OPTIONS)
    profile = work.measure(program, env={"INSTR_THROTTLE": "false"})
    assert (functions(profile), results(profile.process)[1]) == (EXACT, 0)


def test_filtered_functions_are_patched_away(work, plain_sums):
    (work / "filter").write_text("INSTR_REGION_NAMES_BEGIN EXCLUDE tiny* low marked")
    profile = work.measure(work.build("gcc", "core/hot.c", "-pthread", options=OPTIONS),
                           env={"INSTR_THROTTLE": "false", "INSTR_FILTERING_FILE": "filter"})
    sums, changed = results(profile.process)
    assert sums == plain_sums and changed >= 6
    kept = EXACT.keys() - {"tiny", "tiny_with_result", "low", "marked"}
    assert functions(profile) == {name: EXACT[name] for name in kept}


def test_shared_hook_calls_of_a_foreign_object_are_left_alone(work):
    work.copy("core/hot.c")
    work.run("gcc", "-Os", "-finstrument-functions", f"-I{work.prefix}/include", "-c", "hot.c")
    work.run("instr", "gcc", "hot.o", "-o", "program", "-pthread")
    assert work.measure("./program").by_region()["high"] == EXACT["high"]


def test_a_throttled_trace_agrees_with_its_profile(work):
    (work / "filter").write_text("INSTR_REGION_NAMES_BEGIN EXCLUDE slow")
    profile = work.measure(work.build("gcc", "core/slow_and_frequent.c"),
                           env={"INSTR_ENABLE_TRACING": "true", "INSTR_FILTERING_FILE": "filter"})
    assert profile.by_region()["tiny"] < 120000
    Trace(profile.directory).assert_agrees_with(profile)
