"""What is read from the code of known loops, for both CPUs and both compilers. Nothing here is run."""
import json
import shutil

import pytest

from harness.workspace import PROGRAMS

ARM = ("aarch64-linux-gnu-gcc",)
ARM_CLANG = ("clang", "--target=aarch64-linux-gnu")
SCALABLE = 1
SOURCE = PROGRAMS / "hot_loops/kernels.c"


@pytest.fixture
def inspect(work, pytestconfig):
    build = pytestconfig.getoption("build")
    if not build or pytestconfig.getoption("toolchain"):
        pytest.skip("it needs --build, and the system's compilers")

    def compiled(*command):
        if "aarch64" in " ".join(command) and not shutil.which(ARM[0]):
            pytest.skip("tests/with-qemu installs the compiler, and runs this")
        work.run(*command, "-g", "-fPIC", "-shared", SOURCE, "-o", "kernels.so", "-lm")
        return json.loads(work.run(build.resolve() / "tests/hot_loops/inspect_code", "kernels.so").stdout)
    return compiled


def widest(function):
    return max(function["loops"], key=lambda loop: (loop["vector_bits"], loop["vector_percent"] or 0))


def obstacles(function):
    return {each for loop in function["loops"] for each in (loop["obstacles"] or "").split(", ") if each}


@pytest.mark.parametrize("command, bits", [
    (("gcc", "-O2"), 0),
    (("gcc", "-O3"), 128),
    (("gcc", "-O3", "-march=haswell"), 256),
    (("gcc", "-O3", "-march=sapphirerapids", "-mprefer-vector-width=512"), 512),
    (("clang", "-O2", "-march=skylake-avx512", "-mprefer-vector-width=512"), 512),
    ((*ARM, "-O2"), 0),
    ((*ARM, "-O3"), 128),
    ((*ARM, "-O3", "-march=armv8.2-a+sve"), SCALABLE),
    ((*ARM_CLANG, "-O2"), 128),
])
def test_widths(inspect, command, bits):
    functions = inspect(*command)
    assert all(function["is_decoded"] for function in functions.values())
    loop = widest(functions["polynomial"])
    assert (loop["vector_bits"], loop["vector_percent"], loop["obstacles"]) == (bits, 100 if bits else 0, None)
    assert "/* polynomial */" in SOURCE.read_text().splitlines()[loop["line"] - 1]
    assert {loop["vector_percent"] for loop in functions["copy"]["loops"]} == {None}  # only moves and shuffles
    assert "sum" in obstacles(functions["dot"])
    assert "recurrence" in obstacles(functions["recurrence"]) & obstacles(functions["prefix_sum"])


@pytest.mark.parametrize("command", [("gcc",), ("gcc", "-fno-plt", "-mfma"), ("clang", "-fcf-protection"), ARM,
                                     ARM_CLANG])
def test_obstacles(inspect, command):
    functions = inspect(*command, "-O2", "-fno-tree-vectorize")
    expected = {"polynomial": set(), "dot": {"sum"}, "exponential": {"maths call"}, "root": {"errno"},
                "recurrence": {"recurrence"}, "prefix_sum": {"recurrence"}, "compensated": {"recurrence"},
                "search": {"early exit"},
                "gather": {"sum", "indirect access"}, "column": {"sum", "strided access"}, "choice": {"branches"}}
    assert {name: obstacles(functions[name]) for name in expected} == expected
    assert widest(functions["exponential"])["maths"] == "exp"
    assert {name for name, function in functions.items() if function["check"]} == {"asserting"}
    assert not any(function["is_unoptimised"] for function in functions.values())


def test_an_unrolled_loop_has_no_stride(inspect):
    assert obstacles(inspect("gcc", "-O3", "-march=haswell", "-funroll-loops")["dot"]) == {"sum"}


@pytest.mark.parametrize("command", [("gcc",), ARM])
def test_a_sum_that_may_be_reordered_is_no_obstacle(inspect, command):
    loop = widest(inspect(*command, "-O3", "-DREORDER", "-fopenmp-simd")["dot"])
    assert (loop["vector_percent"], loop["obstacles"]) == (100, None)


@pytest.mark.parametrize("command", [("gcc", "-gno-record-gcc-switches"), ("clang",),
                                     (*ARM, "-gno-record-gcc-switches"), ARM_CLANG])
def test_unoptimised_code_is_told_without_its_flags(inspect, command):
    for flags, expected in ((["-O0"], True), (["-O1", "-fno-omit-frame-pointer"], False)):
        functions = inspect(*command, *flags)
        assert {function["is_unoptimised"] for function in functions.values() if function["loops"]} == {expected}
