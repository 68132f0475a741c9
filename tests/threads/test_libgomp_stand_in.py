"""GCC's code runs on libomp, and must not be able to tell. The plain build is the truth."""
import itertools
import os
import pathlib
import re
import shutil

import pytest

from harness.workspace import PROGRAMS
from thread_checks import directive, without_lines

SOURCES = PROGRAMS / "threads"
CPUS = sorted(os.sched_getaffinity(0))
A, B = CPUS[0], CPUS[-1]
UNCHECKED = "-Wl,--allow-shlib-undefined"  # a linker with a system root does not follow a library's run path


def build_plain(work, compiler, source, *flags, output="plain"):
    work.run(compiler, "-g", "-O2", "-fopenmp", SOURCES / source, "-o", output, *flags)
    return work / output


def assert_same(work, plain, instrumented, *arguments, env, before=()):
    expected = work.run(*before, plain, *arguments, env=env)
    profile = work.measure(*before, instrumented, *arguments, env=env)
    assert (profile.process.stdout, profile.process.stderr) == (expected.stdout, expected.stderr)
    assert "parallel" in without_lines(profile.by_region())
    return profile


@pytest.fixture(scope="module")
def surroundings(new_workspace, built):
    return build_plain(new_workspace(), "gcc", "surroundings.c", "-w"), built("gcc", "surroundings.c", "-fopenmp", "-w")


@pytest.mark.parametrize("env", [
    {},
    {"OMP_NUM_THREADS": 7, "OMP_STACKSIZE": "20M", "OMP_SCHEDULE": "guided,4"},
    {"GOMP_STACKSIZE": 3000, "OMP_WAIT_POLICY": "passive", "OMP_SCHEDULE": "static"},
    {"GOMP_SPINCOUNT": "10 k", "OMP_SCHEDULE": "static,3", "OMP_PLACES": f"{{ {A}:1 }} : 2 : 0, {B}"},
    {"KMP_AFFINITY": "compact", "KMP_STACKSIZE": "1M"},
    {"OMP_PROC_BIND": "true"},
    {"OMP_PROC_BIND": "true", "OMP_NUM_THREADS": 2 * len(CPUS) + 1},
    {"OMP_PROC_BIND": "false", "OMP_PLACES": "cores"},
    {"OMP_PROC_BIND": "master", "OMP_PLACES": "sockets"},
    {"OMP_PROC_BIND": "spread,close", "OMP_PLACES": f"{{{B}}},{{{A}}},{{{A},{B}}},{{{B}}},{{{A}}},{{{A}}},{{{B}}}"},
    {"OMP_PLACES": "cores", "OMP_NUM_THREADS": 3},
    {"GOMP_CPU_AFFINITY": f"{B} {A} {A}", "OMP_NUM_THREADS": 3},
    {"OMP_NUM_THREADS": "3\r", "OMP_PROC_BIND": " Close , spread\r", "OMP_STACKSIZE": "2 m\r"},
], ids=lambda env: "+".join(env))
def test_threads_affinity_and_stacks_are_the_plain_build_s(work, surroundings, env):
    assert_same(work, *surroundings, env=env)


def test_invalid_values_are_named_and_ignored(work, surroundings):
    env = {"OMP_DYNAMIC": 1, "OMP_THREAD_LIMIT": 0, "OMP_NUM_THREADS": "2.0", "OMP_PROC_BIND": 1,
           "OMP_STACKSIZE": "2MB", "OMP_NESTED": "", "OMP_PLACES": "core", "GOMP_SPINCOUNT": "often"}
    plain, measured = work.run(surroundings[0], env=env), work.measure(surroundings[1], env=env).process
    assert measured.stdout == plain.stdout
    # The rest of the message depends on libgomp's release.
    assert all(f"Invalid value for environment variable {name}" in measured.stderr for name in env)


def test_an_invalid_list_of_cpus_binds_nothing(work, surroundings):
    env = {"GOMP_CPU_AFFINITY": f"{A};{B}"}
    assert work.measure(surroundings[1], env=env).process.stdout == work.run(surroundings[0], env=env).stdout


def test_limits_from_outside_and_inside_hold(work, surroundings):
    assert_same(work, *surroundings, env={}, before=("taskset", "-c", B))
    assert_same(work, *surroundings, env={}, before=("prlimit", f"--stack={100 << 20}"))
    assert_same(work, *surroundings, "narrow", env={})


@pytest.mark.parametrize("binding", ["false", "close"])
def test_affinity_is_displayed_on_stderr(work, binding):
    env = {"OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "%L %0.2n of %N on %A", "OMP_PROC_BIND": binding}
    library = build_plain(work, "gcc", "team_library.c", "-c", output="team.o")
    plain = work.run(build_plain(work, "gcc", "library_user.c", library), env=env)
    measured = work.measure(work.build("gcc", "threads/library_user.c", "-fopenmp", library), env=env).process
    assert measured.stdout == plain.stdout.replace("libgomp", "libomp")
    assert sorted(measured.stderr.splitlines()) == sorted(plain.stderr.splitlines()) != []


def test_results_are_the_plain_build_s(work, built):
    plain, instrumented = build_plain(work, "g++", "results.cpp", "-w"), built("g++", "results.cpp", "-fopenmp", "-w")
    for threads, cancels in itertools.product((1, 3), ("false", "true")):
        assert_same(work, plain, instrumented, env={"OMP_NUM_THREADS": threads, "OMP_CANCELLATION": cancels})


def test_a_barrier_that_can_be_cancelled_counts_once(work, built):
    profile = work.measure(built("gcc", "teams.c", "-fopenmp"), "cancellable", env={"OMP_CANCELLATION": "true"})
    assert profile.by_region()[directive("barrier", "teams.c", "cancellable")] == 2


def test_tasks_that_run_at_once_are_tasks_all_the_same(work, built):
    plain, instrumented = build_plain(work, "gcc", "undeferred.c"), built("gcc", "undeferred.c", "-fopenmp")
    for threads in (1, 3):
        assert_same(work, plain, instrumented, env={"OMP_NUM_THREADS": threads})


@pytest.mark.parametrize("flags", [(), ("-fdefault-integer-8",)], ids=["4", "8"])
def test_fortran_with_integers_of_either_size(work, built, flags):
    profile = assert_same(work, build_plain(work, "gfortran", "routines.f90", *flags),
                          built("gfortran", "routines.f90", "-fopenmp", *flags), env={"OMP_PLACES": "threads"})
    regions = profile.by_region()
    assert regions[directive("parallel", "routines.f90", "region")] == regions["omp_set_lock"] == 3
    assert regions[directive("critical", "routines.f90", "critical")] == regions["work::add"] == 33


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_library_linked_to_libgomp_shares_the_one_runtime(work, compiler):
    library = build_plain(work, "gcc", "team_library.c", "-shared", "-fPIC", output="libteam.so")
    program = work.build(compiler, "threads/library_user.c", "-fopenmp", library)
    # As an environment module for the compiler would have it.
    shutil.copy(work.run("gcc", "-print-file-name=libgomp.so").stdout.strip(), work / "libgomp.so.1")
    profile = work.measure(program, env={"LD_LIBRARY_PATH": work.path, "OMP_PROC_BIND": "true"})
    assert profile.process.stdout.split() == ["6", "6", "libomp"]
    assert profile.by_region()[directive("parallel", "team_library.c", "library")] == 3


def test_a_library_that_gcc_compiled_and_clang_linked(work):
    work.run("gcc", "-g", "-O2", "-fopenmp", "-fPIC", "-c", SOURCES / "sharing_library.c")
    library = work / "libsharing.so"
    work.run("clang", "-fopenmp", "-shared", "sharing_library.o", "-o", library)
    profile = work.measure(work.build("gcc", "threads/library_user.c", "-fopenmp", library, UNCHECKED))
    assert profile.process.stdout.split() == ["6", "35050", "libomp"]
    assert without_lines(profile.by_region())["critical"] == 100


def test_a_library_brings_a_libomp_of_another_name(work):
    """As conda's has. The program then has that one alone."""
    library = build_plain(work, "clang", "team_library.c", "-shared", "-fPIC", output="libteam.so")
    name, path = re.search(r"(libomp\S*) => (\S+)", work.run("ldd", library).stdout).groups()
    other = name.replace(".so", "_so")
    for file, copy in ((pathlib.Path(path), work / other), (library, library)):
        copy.write_bytes(file.read_bytes().replace(f"{name}\0".encode(), f"{other}\0".encode()))
    program = work.build("gcc", "threads/library_user.c", "-fopenmp", library, f"-Wl,-rpath-link,{work.path}")
    profile = work.measure(program, env={"LD_LIBRARY_PATH": work.path})
    assert profile.process.stdout.split() == ["6", "6", "libomp"]
    assert without_lines(profile.by_region())["parallel"] == 6


def test_an_instrumented_library_in_a_plain_program_uses_its_libgomp(work):
    library = work / work.build("gcc", "threads/team_library.c", "-fopenmp", "-shared", "-fPIC", output="libteam.so")
    profile = work.measure(build_plain(work, "gcc", "library_user.c", "-lgomp", library, UNCHECKED))
    assert profile.process.stdout.split() == ["6", "6", "libgomp"]
    assert profile.by_region()["library_team"] == 1


def test_preloading_measures_a_program_that_was_not_rebuilt(work):
    library = build_plain(work, "gcc", "team_library.c", "-shared", "-fPIC", output="libteam.so")
    ours = pathlib.Path(work.prefix, "lib/instr")
    profile = work.measure(build_plain(work, "gcc", "library_user.c", library),
                           env={"LD_PRELOAD": f"{ours}/libinstr-openmp.so {ours}/gomp/libgomp.so.1"})
    assert profile.process.stdout.split() == ["6", "6", "libomp"]
    assert without_lines(profile.by_region())["parallel"] == 6


def test_a_program_that_needs_libgomp_stays_on_it_and_is_told(work):
    built = work.run("instr", "gcc", "-O2", "-fopenmp", SOURCES / "detached.c", "-o", "program")
    assert "OpenMP will not be measured" in built.stderr and "omp_fulfill_event" in built.stderr
    assert "libomp" not in work.run("ldd", "./program").stdout
    profile = work.measure("./program")
    assert profile.process.stdout == "1\n"
    assert profile.by_path() == {"main": 1, "main/member": 1, "THREADS/member": 1}
