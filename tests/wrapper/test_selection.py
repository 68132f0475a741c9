"""Which functions get hooks."""
import re

import pytest

from twins import C_COMPILERS, with_programs

each_compiler = pytest.mark.parametrize("cc", C_COMPILERS)
KEPT = dict.fromkeys(["kept_loop", "kept_long_constant_loop", "kept_macro_loop", "kept_printer", "kept_external",
                      "kept_add_all"], 2)


@pytest.fixture
def work(work):
    return with_programs(work)


def visits(work, start=""):
    """By bare name, for the functions whose names start so."""
    names = ((re.search(r"(\w*)(<.*>)?(\(.*)?$", name)[1], count)
             for name, count in work.measure("./a.out").by_region().items())
    return {name: count for name, count in names if name.startswith(start)}


def write_filter(work, rules):
    (work / "filter").write_text(f"INSTR_REGION_NAMES_BEGIN\n{rules}\nINSTR_REGION_NAMES_END\n")
    return "--instrument-filter=filter"


@each_compiler
def test_short_functions_are_left_out_of_c(work, cc):
    said = work.run("instr", "--verbose", cc, "-O2", "selection.c", "-lm").stderr
    assert visits(work, ("kept", "short")) == KEPT
    assert re.search(r"left out short_norm \(selection.c:14\).*: it is short", said)
    assert "kept kept_loop (selection.c:27): it has a loop" in said
    assert "kept kept_printer (selection.c:45): it calls printf" in said


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_short_functions_are_left_out_of_cxx(work, cxx):
    assert "cannot select" not in work.run("instr", cxx, "-O2", "selection.cpp").stderr
    assert visits(work, ("kept", "short", "operator", "size")) == {"kept_scale": 2, "kept_sum": 2}


def test_a_template_is_kept_though_its_name_holds_a_short_functions(work):
    (work / "apply.cpp").write_text("""
        inline int twice(int x) { return 2 * x; }
        template <int (*f)(int)> int apply(int n) { int sum = 0; while (n--) sum += f(n); return sum; }
        int main(int argc, char **) { return apply<twice>(argc); }""")
    work.run("instr", "g++", "-O2", "apply.cpp")
    assert [count for name, count in work.measure("./a.out").by_region().items() if "apply<" in name] == [1]


@each_compiler
def test_select_all(work, cc):
    work.run("instr", "--select=all", cc, "-O2", "selection.c", "-lm")
    assert visits(work) == KEPT | {"main": 1, "add": 2, "short_norm": 2, "short_square": 6}


@each_compiler
@pytest.mark.parametrize("flags", [["-O2"], ["-O0", "-fgnu89-inline"]])
def test_filter(work, cc, flags):
    option = write_filter(work, "EXCLUDE kept_*loop kept_external INCLUDE kept_macro_loop")
    before = (work / "selection.c").read_bytes()
    assert work.run("instr", option, cc, *flags, "-MMD", "selection.c", "-lm", "-o", "a.out").stderr == ""
    assert visits(work, "kept") == {"kept_macro_loop": 2, "kept_printer": 2, "kept_add_all": 2}
    assert (work / "selection.c").read_bytes() == before
    assert (work / "a.d").read_text() == "a.out: selection.c\n"


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_filter_in_cxx(work, cxx):
    work.run("instr", write_filter(work, "EXCLUDE mesh::Domain::*"), cxx, "-O2", "selection.cpp")
    assert visits(work, "kept") == {"kept_sum": 2}


def test_filter_in_fortran(work):
    work.run("instr", write_filter(work, "EXCLUDE sums::twice"), "gfortran", "-O2", "sums.f90", "use_sums.f90")
    assert visits(work, ("triangle", "twice")) == {"triangle": 3}


def test_misread_code_keeps_its_hooks(work):
    work.run("instr", "gcc", "-O2", "misread.c")
    assert visits(work, "loop") == {"loop_over_unknown_type": 1, "loop_in_nested_function": 1, "loop_only_for_gcc": 1}


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_range_loops_are_seen_under_cxx20(work, cxx):
    work.run("instr", cxx, "-O2", "-std=c++20", "ranges.cpp")
    assert visits(work, "over") == {"over_vector": 1, "over_span": 1}


def test_a_failed_parse_is_told_and_loses_nothing(work):
    (work / "only_gcc.h").write_text('#ifdef __clang__\n#include "missing.h"\n#endif\n')
    said = work.run("instr", "gcc", "-O2", "-include", "only_gcc.h", "selection.c", "-lm").stderr
    assert "cannot select the functions of selection.c" in said and "missing.h" in said and "slower" in said
    assert visits(work, ("kept", "short_norm")) == KEPT | {"short_norm": 2}
