"""The figures and findings that runs of known loops get."""
import json
import os
import pathlib
import re
import signal
import tarfile
import time

import pytest
from pytest import approx

from harness.made_profile import archive
from harness.workspace import PROGRAMS

CPU_FLAGS = set(pathlib.Path("/proc/cpuinfo").read_text().split())
CODE_FINDINGS = ("scalar_loop", "unoptimised_build")
pytestmark = pytest.mark.skipif("avx2" not in CPU_FLAGS, reason="the kernels are built for AVX2")


def view(work, name, *options, experiment="experiment"):
    return json.loads(work.run("instr-report", name, "--json", *options, experiment).stdout)


def findings(work, **experiment):
    return [each for each in view(work, "findings", **experiment)["findings"] if each["kind"] in CODE_FINDINGS]


def line_of(kernel, source="kernels.c"):
    lines = (PROGRAMS / "hot_loops" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if re.search(rf"(/\*|!) {kernel}\b", line))


def hottest(rows, function):
    return next(row for row in rows if row["sampled_function"].endswith(function))


def run(work, compiler, flags, *kernels, source="kernels.c"):
    """The program is gone before any report."""
    program = work.build(compiler, f"hot_loops/{source}", *flags.split(), "-lm")
    work.measure(program, *kernels)
    (work / program).unlink()


def edit_members(work, edit):
    path = work / "experiment/profile.cubex"
    with tarfile.open(path) as old:
        members = {member.name: old.extractfile(member).read() for member in old}
    edit(members)
    path.write_bytes(archive(members))


@pytest.mark.parametrize("compiler, flags, bits, finding", [
    ("gcc", "-O2", None, ("scalar_loop", "-O3 in place of -O2")),
    ("gcc", "-O3", 128, ("unoptimised_build", "-march=native")),
    ("clang", "-O2", 128, ("unoptimised_build", "-march=native")),
    ("gcc", "-O3 -mavx2", 256, None),
    ("clang", "-O2 -mavx512f", 512, None),
])
def test_widths(work, compiler, flags, bits, finding):
    if bits == 512 and "avx512f" not in CPU_FLAGS:
        pytest.skip("this CPU has no AVX-512")
    run(work, compiler, flags, "polynomial")
    lines = view(work, "lines")
    loop = lines["loops"][0]
    line = next(row for row in lines["lines"] if row["source"].endswith(f":{line_of('polynomial') + 1}"))
    for row in (line, loop):
        assert row["vector_percent"] == approx(100 if bits else 0, abs=1) and row["vector_bits"] == bits
    assert loop["source"].endswith(f"kernels.c:{line_of('polynomial')}") and loop["percent"] > 80
    assert loop["scalar_percent"] + loop["packed_percent"] > 50 and 0 < loop["store_percent"] < 15
    assert loop["waits_for_memory"] is None
    found = findings(work)
    assert [each["kind"] for each in found] == list(finding or ())[:1]
    for each in found:
        assert finding[1] in each["advice"] and each["severity"] == "hint" and 5 < each["percent"] < 35
        assert (each["function"], each["line"]) == ("polynomial", line_of("polynomial"))
        assert "is not known without hardware counters" in each["evidence"]


@pytest.mark.parametrize("kernel, flags, advice, repair", [
    ("dot", "-O3", "omp simd reduction(+:", "-DREORDER -fopenmp-simd"),
    ("exponential", "-O3", "-ffast-math, which calls glibc's vector form of exp", "-ffast-math"),
    ("root", "-O3", "-fno-math-errno", "-fno-math-errno"),
    ("choice", "-O3", "-fno-trapping-math", "-fno-trapping-math"),
])
def test_the_advice_repairs_the_loop(work, kernel, flags, advice, repair):
    run(work, "gcc", flags, kernel)
    (found,) = findings(work)
    assert (found["kind"], found["function"], found["line"]) == ("scalar_loop", kernel, line_of(kernel))
    assert advice in found["advice"]
    lines = view(work, "lines")
    loop = lines["loops"][0]
    assert loop["vector_percent"] < 10
    assert kernel == "exponential" or hottest(lines["lines"], kernel)["vector_percent"] < 10  # else libm has them
    assert (loop["maths_call_percent"] > 50) == (kernel == "exponential")
    assert (loop["division_percent"] > 0) == (kernel in ("root", "choice"))

    work.run("rm", "-r", "experiment")
    run(work, "gcc", f"{flags} {repair} -mavx2", kernel)
    assert findings(work) == [] and hottest(view(work, "lines")["loops"], kernel)["vector_percent"] > 90


def test_a_recurrence_gets_no_promise(work):
    run(work, "gcc", "-O2", "recurrence")
    (found,) = view(work, "findings")["findings"]
    assert found["kind"].startswith("dominant") and "needs a result of the one before" in found["advice"]


def build_around(work, compiler, main, *flags):
    """`main` calls run(), which is the kernels' own."""
    work.copy("hot_loops/kernels.c")
    (work / "main.c").write_text(f"int run(int, char **);\n{main}")
    work.run("instr", "gcc", "-O2", "-g", "-c", "-Dmain=run", "kernels.c")
    work.run("instr", compiler, "-O2", *flags, "main.c", "kernels.o", "-o", "program", "-lm")


@pytest.mark.alone
def test_a_flaw_of_parallel_work_comes_before_a_costlier_hint(work):
    build_around(work, "gcc", """int main(void) {
            run(3, (char *[]){"", "recurrence", "recurrence"});
            #pragma omp parallel num_threads(2)
            run(9, (char *[]){"", "dot", "dot", "dot", "dot", "dot", "dot", "dot", "dot"});
        }""", "-fopenmp")
    work.measure("./program", env={"SECONDS_EACH": 0.08, "OMP_WAIT_POLICY": "passive"})
    found = {each["kind"]: each["seconds"] for each in view(work, "findings")["findings"]}
    assert found["scalar_loop"] > found["serial_code"] and list(found)[-1] == "scalar_loop"


def test_fortran(work):
    run(work, "gfortran", "-O3", "sum", source="kernels.f90")
    (found,) = findings(work)
    assert (found["kind"], found["line"]) == ("scalar_loop", line_of("weighted", "kernels.f90"))
    assert "!$omp simd reduction" in found["advice"]
    assert view(work, "lines")["lines"][0]["vector_percent"] < 10


@pytest.mark.parametrize("compiler, source, flags, kernel, advice", [
    ("gcc", "kernels.c", "-O0", "polynomial", "-O2 or -O3"),
    ("clang", "kernels.c", "-O0", "polynomial", "-O2 or -O3"),
    ("gcc", "kernels.c", "-fsanitize=address", "copy", "without -fsanitize=address"),
    ("clang", "kernels.c", "-fsanitize=undefined", "copy", "without -fsanitize=undefined"),
    ("gcc", "kernels.c", "", "asserting", "-DNDEBUG"),
    ("gfortran", "kernels.f90", "-fcheck=bounds", "update", "without -fcheck"),
    ("g++", "containers.cpp", "-D_GLIBCXX_ASSERTIONS", "permute", "without -D_GLIBCXX_ASSERTIONS"),
    ("g++", "containers.cpp", "-D_GLIBCXX_DEBUG", "permute", "without -D_GLIBCXX_DEBUG"),
])
def test_builds(work, compiler, source, flags, kernel, advice):
    run(work, compiler, flags, kernel, source=source)
    (found,) = findings(work)
    assert (found["kind"], found["severity"]) == ("unoptimised_build", "flaw")
    assert kernel in found["function"] and advice in found["advice"]


def test_a_library_under_instr_run_is_the_users_unless_it_is_installed(work):
    work.copy("hot_loops/kernels.c")
    (work / "main.c").write_text("int run(int, char **); int main(int n, char **words) { return run(n, words) * 0; }")
    for folder, kinds in (("own", ["unoptimised_build"]), ("site-packages", [])):
        (work / folder).mkdir()
        work.run("gcc", "-g", "-fPIC", "-shared", "-Dmain=run", "kernels.c", "-o", f"{folder}/libkernels.so", "-lm")
        work.run("gcc", "-O2", "main.c", "-o", "program", f"-L{folder}", "-lkernels", f"-Wl,-rpath,$ORIGIN/{folder}")
        work.measure("instr-run", "./program", "polynomial", directory=f"{folder}.run")
        work.run("rm", "-r", folder)
        assert [each["kind"] for each in findings(work, experiment=f"{folder}.run")] == kinds
        assert view(work, "lines", experiment=f"{folder}.run")["loops"][0]["optimisation"] == "O0"


def test_a_stripped_program(work):
    work.run("gcc", "-O3", "-s", PROGRAMS / "hot_loops/kernels.c", "-o", "program", "-lm")
    work.measure("instr-run", "./program", "dot")
    assert view(work, "lines")["loops"][0]["obstacles"] == "sum"
    assert [each["kind"] for each in findings(work)] == ["scalar_loop"]


def test_a_killed_job(work):
    program = work.build("gcc", "hot_loops/kernels.c", "-lm")
    env = {"INSTR_EXPERIMENT_DIRECTORY": "experiment", "SECONDS_EACH": 60}
    with work.start(program, "dot", env=env) as process:
        try:
            deadline = time.monotonic() + 30
            while time.monotonic() < deadline and "scalar_loop" not in work.run("instr-report", "--json", "experiment",
                                                                                status=None).stdout:
                time.sleep(0.3)
        finally:
            os.kill(process.pid, signal.SIGKILL)
    work.run("instr-score", "--recover", "experiment")
    assert view(work, "findings")["status"].startswith("partial")
    (work / program).unlink()
    assert [each["function"] for each in findings(work)] == ["dot"]


def test_ranks_share_their_code_and_can_be_selected(work):
    build_around(work, work.mpi("openmpi").cc, """#include <mpi.h>
        int main(void) {
            int rank;
            MPI_Init(0, 0);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            run(2, (char *[]){"", rank == 3 ? "root" : "dot"});
            MPI_Finalize();
        }""")
    work.measure(*work.launcher("openmpi", 4), "./program", env={"SECONDS_EACH": 0.15})
    with tarfile.open(work / "experiment/profile.cubex") as profile:
        assert profile.extractfile("instr.code").read().count(b"\3dot\0") == 1

    def seconds(*options):
        return {row["sampled_function"]: row["seconds"] for row in view(work, "lines", *options)["loops"]
                if row["percent"] > 10 and row["sampled_function"] in ("dot", "root")}
    assert seconds() == {"dot": approx(0.45, rel=0.3), "root": approx(0.15, rel=0.4)}
    assert seconds("--ranks", "1") == {"dot": approx(0.15, rel=0.4)}


@pytest.fixture(scope="module")
def scalar_sum(new_workspace):
    """With a counter that every machine has, in the place of one that few have."""
    work = new_workspace()
    work.measure(work.build("gcc", "hot_loops/kernels.c", "-lm"), "dot",
                 env={"INSTR_METRIC_RUSAGE": "ru_minflt", "INSTR_THROTTLE": "false", "SECONDS_EACH": 0.5})
    return work / "experiment"


@pytest.mark.parametrize("misses, waits, words", [(10**7, 1, "It waits for memory"), (10**3, 0, "It does not wait"),
                                                  (0, None, "do not tell")])
def test_counters_tell_of_memory(work, scalar_sum, misses, waits, words):
    def count_misses(members):
        number = re.search(rb'<metric id="(\d+)"(?:(?!<metric ).)*ru_minflt', members["anchor.xml"],
                           re.DOTALL)[1].decode()
        members["anchor.xml"] = members["anchor.xml"].replace(b"ru_minflt", b"cache-misses")
        members[f"{number}.index"] = members["0.index"]  # that of the visits, so every path has them
        members[f"{number}.data"] = b"CUBEX.DATA" + misses.to_bytes(8, "little") * (len(members["0.data"]) // 8 - 1)
    work.run("cp", "-r", scalar_sum, ".")
    edit_members(work, count_misses)
    assert hottest(view(work, "lines")["loops"], "dot")["waits_for_memory"] == waits
    (found,) = (each for each in view(work, "findings")["findings"] if each["function"] == "dot")
    assert words in found["evidence"] + found["advice"]
    assert found["kind"] != "scalar_loop" or not waits or found["percent"] < 11


@pytest.mark.parametrize("edit, note", [
    (None, None),
    (lambda code: code[:len(code) // 2], "its machine code is damaged"),
    (lambda code: b"\2" + code[1:], "its machine code needs a newer instr"),
    (lambda code: code.replace(b"\xf2\x0f\x59", b"\x06\x06\x06"), "dot has instructions that the installed LLVM"),
])
def test_code_that_cannot_be_read_gives_no_figure(work, scalar_sum, edit, note):
    def change(members):
        code = members.pop("instr.code")
        members.update({"instr.code": edit(code)} if edit else {})
    work.run("cp", "-r", scalar_sum, ".")
    edit_members(work, change)
    lines = view(work, "lines")
    assert hottest(lines["lines"], "dot")["vector_percent"] is None and findings(work) == []
    assert "dot" not in [loop["sampled_function"] for loop in lines["loops"]]
    assert note in lines["missing"] if note else lines["missing"] is None
